export class Circle {
  area() { return 3; }
}
export class Square {
  area() { return 4; }
}
