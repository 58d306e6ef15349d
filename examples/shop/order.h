#pragma once

namespace shop {

struct Item {
  int price;
};

class Order {
public:
  /// Adds an item, and returns the new total.
  int add(const Item &item);

private:
  int total = 0;
};

class Wishlist {
public:
  void add(const Item &item) { last = item; }

private:
  Item last;
};

} // namespace shop
