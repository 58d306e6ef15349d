import { Circle, Square } from "./shapes";

declare function make<K extends string>(kind: K): K extends `f${string}` ? Square : Circle;
export const size =
  /* é😀😀 */ make("flat").area();
