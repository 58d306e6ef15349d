#include "cart.h"
GETTER(total)
void Cart::add(int count) {}
void Order::add(int count) {}
