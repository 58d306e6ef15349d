#include "order.h"

using namespace shop;

int checkout(Order &order, Wishlist *wishes, Item item) {
  wishes->add(item);
  return order.add(item);
}
