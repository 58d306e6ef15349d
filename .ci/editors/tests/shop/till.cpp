void warn(const char *format, int count);
static void forgotten() { warn("the till holds %d coins today", 3); }
