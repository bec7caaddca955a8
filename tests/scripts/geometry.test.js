import assert from "node:assert/strict";
import { test } from "node:test";
import {
  arrow,
  labelSpot,
  lane,
  lengthOf,
  overlaps,
  pathThrough,
  ring,
  route,
  SHORTEST_EDGE,
  separate,
  walls,
} from "../../widgets/csilcsl_widgets/static/geometry.js";
import { randomNumbers } from "./random.js";

const FRAME = { width: 800, height: 500 };
const LABEL = { w: 40, h: 18 };

const pill = (x, y, w = 80, h = 30) => ({ x, y, w, h, halo: 5 });
const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
const near = (actual, expected, within) =>
  assert.ok(Math.abs(actual - expected) <= within, `${actual} is not within ${within} of ${expected}`);
const covers = (box, points) => points.some((point) => overlaps(box, { ...point, w: 0, h: 0 }));
const line = (from, to) =>
  Array.from({ length: 101 }, (_, i) => ({
    x: from.x + ((to.x - from.x) * i) / 100,
    y: from.y + ((to.y - from.y) * i) / 100,
  }));

test("boxes overlap only when they do on both axes, the gap included", () => {
  assert.ok(overlaps(pill(0, 0), pill(79, 29)));
  assert.ok(!overlaps(pill(0, 0), pill(80, 0)));
  assert.ok(!overlaps(pill(0, 0), pill(0, 30)));
  assert.ok(overlaps(pill(0, 0), pill(81, 0), 2));
});

test("a ring runs clockwise from the top, on its ellipse", () => {
  const seatAt = ring(200, 100, 1);
  for (const [turn, x, y] of [
    [0, 0, -100],
    [0.25, 200, 0],
    [0.5, 0, 100],
    [0.75, -200, 0],
  ])
    near(distance(seatAt(turn), { x, y }), 0, 4);
  for (let turn = 0; turn < 1; turn += 0.07) near((seatAt(turn).x / 200) ** 2 + (seatAt(turn).y / 100) ** 2, 1, 1e-9);
});

test("a crowded ring leaves more room along the top than down the side", () => {
  const seatAt = ring(100, 100, 2);
  assert.ok(distance(seatAt(0), seatAt(0.03)) > 1.6 * distance(seatAt(0.25), seatAt(0.28)));
});

test("separated boxes lie apart and in the frame, and a fixed one stays", () => {
  for (let seed = 1; seed <= 50; seed++) {
    const random = randomNumbers(seed);
    const boxes = [
      { ...pill(400, 250), fixed: true },
      ...Array.from({ length: 10 }, () => pill(800 * random(), 500 * random(), 50 + 80 * random())),
    ];
    assert.ok(separate(boxes, FRAME, { x: 12, y: 20 }));
    assert.deepEqual([boxes[0].x, boxes[0].y], [400, 250]);
    for (const [i, box] of boxes.entries()) {
      assert.ok(box.x >= box.w / 2 && box.x <= 800 - box.w / 2 && box.y >= box.h / 2 && box.y <= 500 - box.h / 2);
      assert.ok(!boxes.slice(i + 1).some((other) => overlaps(box, other)), `seed ${seed}`);
    }
  }
});

test("boxes that cannot fit are reported", () => {
  assert.ok(!separate([pill(50, 40), pill(60, 50)], { width: 100, height: 80 }, { x: 0, y: 0 }));
});

test("a free route is straight, from rim to rim", () => {
  const pills = [pill(100, 100), pill(400, 100)];
  const points = route(...pills, pills, FRAME);
  for (const { y } of points) near(y, 100, 1e-9);
  near(points[0].x, 145, 3);
  near(points.at(-1).x, 355, 3);
});

test("a route bends round a pill in its way", () => {
  const [from, to, obstacle] = [pill(100, 200), pill(500, 200), pill(300, 200)];
  assert.ok(!covers(obstacle, route(from, to, [from, to, obstacle], FRAME)));
});

test("a route stops short of its end's tag", () => {
  const [from, to] = [pill(100, 100), { ...pill(100, 300), tag: { x: 100, y: 278, w: 60, h: 17 } }];
  assert.ok(!covers(to.tag, route(from, to, [from, to], FRAME)));
});

test("a route between close pills bows until it can be seen, and stays in the frame", () => {
  for (const w of [45, 80, 170]) {
    for (const [dx, dy] of [
      [w + 8, 0],
      [0, 38],
      [0, 50],
      [w / 2, 46],
      [w + 4, 20],
    ]) {
      const pills = [pill(w / 2 + 8, 35, w), pill(w / 2 + 8 + dx, 35 + dy, w)];
      const points = route(...pills, pills, FRAME);
      assert.ok(lengthOf(points) >= SHORTEST_EDGE, `${[w, dx, dy]}`);
      assert.ok(points.every(({ x, y }) => x >= 0 && y >= 0));
    }
  }
});

test("a route and its reverse bow to opposite sides, and never touch", () => {
  for (const to of [
    { x: 40, y: 0 },
    { x: 0, y: 300 },
    { x: -200, y: 90 },
  ]) {
    const points = line({ x: 0, y: 0 }, to);
    const [there, back] = [lane(points, 7), lane(points.toReversed(), 7).toReversed()];
    const apart = there.map((point, i) => distance(point, back[i]));
    near(Math.min(...apart), 14, 1e-6);
    assert.ok(apart[50] > 20 && apart[50] <= 42 + 1e-6);
  }
});

test("an arrow's head ends at the tip, and its shaft inside the head", () => {
  const { shaft, head } = arrow(line({ x: 0, y: 0 }, { x: 100, y: 0 }), 10);
  assert.equal(head, "M100.0,0.0L90.0,4.5L90.0,-4.5Z");
  assert.equal(pathThrough([shaft[0], shaft.at(-1)]), "M0.0,0.0L91.0,0.0");
});

test("a label takes the middle of a free edge", () => {
  assert.deepEqual(labelSpot(line({ x: 0, y: 0 }, { x: 200, y: 0 }), LABEL, [], []), { x: 100, y: 0, ...LABEL });
});

test("a label slides along its edge, clear of a box and of a crossing", () => {
  const edge = line({ x: 0, y: 0 }, { x: 400, y: 0 });
  const [crossing, taken] = [line({ x: 200, y: -50 }, { x: 200, y: 50 }), pill(150, 0)];
  const spot = labelSpot(edge, LABEL, [taken], [crossing]);
  assert.equal(spot.y, 0);
  assert.ok(!overlaps(spot, taken) && !covers(spot, crossing));
});

test("a label stands beside an edge that it would hide", () => {
  const edge = line({ x: 0, y: 0 }, { x: 45, y: 0 });
  const spot = labelSpot(edge, LABEL, [], []);
  assert.ok(!covers(spot, edge) && Math.abs(spot.y) <= LABEL.h / 2 + 2);
});

test("a label is left out sooner than put on a box or on another edge", () => {
  const edge = line({ x: 0, y: 0 }, { x: 100, y: 0 });
  const crossings = [10, 40, 70, 100].map((x) => line({ x, y: -50 }, { x, y: 50 }));
  assert.equal(labelSpot(edge, LABEL, [pill(50, 0, 200, 200)], []), undefined);
  assert.equal(labelSpot(edge, LABEL, [], crossings), undefined);
});

test("a label at the frame's side stays in view", () => {
  const spot = labelSpot(line({ x: 6, y: 100 }, { x: 6, y: 300 }), LABEL, walls(FRAME), []);
  assert.ok(spot.x >= LABEL.w / 2);
});
