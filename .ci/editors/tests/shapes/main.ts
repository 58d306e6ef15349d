import { Shapes } from "./shapes";

declare function make<K extends keyof Shapes>(kind: K): Shapes[K];
export const size =
  /* é😀😀 */ make("flat").area();
