#include "order.h"

int shop::Order::add(const Item &item) {
  total += item.price;
  return total;
}
