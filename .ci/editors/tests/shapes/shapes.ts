export class Circle {
  area() { return 3; }
}
export class Square {
  area() { return 4; }
}
export interface Shapes { round: Circle; flat: Square }
