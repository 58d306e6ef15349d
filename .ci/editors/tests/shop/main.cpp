#include "cart.h"
void checkout(Cart &cart, Order &order) {
  /* é😀 */ cart.add(1);
  order.add(2);
}
