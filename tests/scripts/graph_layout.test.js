import assert from "node:assert/strict";
import { test } from "node:test";
import { overlaps } from "../../widgets/csilcsl_widgets/static/geometry.js";
import { layOut } from "../../widgets/csilcsl_widgets/static/graph_layout.js";
import { randomNumbers } from "./random.js";

const FRAMES = {
  laptop: { width: 650, height: 440 },
  tablet: { width: 440, height: 340 },
  phone: { width: 340, height: 340 },
};

function letter(name, letters, fontSize) {
  const label = name.slice(0, letters);
  return { label, width: 0.58 * fontSize * label.length };
}

function localSet(count, longest, random) {
  const name = (i) => `${i}`.padEnd(4 + (longest - 4) * random(), "x");
  const others = Array.from({ length: count - 1 }, (_, i) => ({ name: name(i), seat: i / (count - 1) }));
  return [{ name: name("t"), fixed: true }, ...others];
}

for (const [device, frame] of Object.entries(FRAMES)) {
  test(`up to 24 long names neither overlap nor leave the frame of a ${device}`, () => {
    for (let seed = 1; seed <= 92; seed++) {
      const { boxes } = layOut(localSet(2 + (seed % 23), 30, randomNumbers(seed)), frame, letter);
      for (const [i, box] of boxes.entries()) {
        assert.ok(Math.abs(box.x - frame.width / 2) + box.w / 2 <= frame.width / 2, `seed ${seed}`);
        assert.ok(Math.abs(box.y - frame.height / 2) + box.h / 2 <= frame.height / 2, `seed ${seed}`);
        assert.ok(!boxes.slice(i + 1).some((other) => overlaps(box, other)), `seed ${seed}`);
      }
    }
  });
}

test("names stay whole where there is room, round the target at the centre", () => {
  const { boxes } = layOut(localSet(10, 20, randomNumbers(1)), FRAMES.laptop, letter);
  assert.ok(boxes.every(({ name, label }) => name === label));
  assert.deepEqual([boxes[0].x, boxes[0].y], [325, 220]);
});

test("no node moves when another leaves", () => {
  const nodes = localSet(7, 12, randomNumbers(2));
  const before = layOut(nodes, FRAMES.laptop, letter);
  assert.deepEqual(layOut(nodes.slice(0, -1), FRAMES.laptop, letter, before.fit).boxes, before.boxes.slice(0, -1));
});
