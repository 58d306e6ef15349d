#define GETTER(name) int get_##name(void) { return 0; }
struct Basket { virtual void add(int count); };
struct Cart : Basket { void add(int count); };
struct Order { void add(int count); };
