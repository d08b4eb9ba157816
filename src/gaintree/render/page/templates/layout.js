// The layout of drawing/layout.py, for laying the tree out again as it folds.

function pack(outlines, shared, sign, space) {
  const front = [];
  return outlines.map((outline) => {
    const [near, far] = sign > 0 ? [outline.low, outline.high] : [outline.high, outline.low];
    let clear = front.length ? -Infinity : 0;
    for (let tier = 0; tier < Math.min(front.length, near.length); tier++) {
      clear = Math.max(clear, front[tier] - sign * near.at(-1 - tier));
    }
    for (let tier = 0; tier < Math.min(shared, far.length); tier++) {
      front[tier] = clear + sign * far.at(-1 - tier) + space;
    }
    return sign * clear + outline.origin;
  });
}

function join(outlines, space) {
  const others = [...outlines.keys()].sort((a, b) => outlines[a].low.length - outlines[b].low.length);
  const deepest = others.pop();
  const shared = others.length ? outlines[others.at(-1)].low.length : 0;
  const mirrored = pack([...outlines].reverse(), shared, -1, space).reverse();
  const places = pack(outlines, shared, 1, space).map((place, index) => (place + mirrored[index]) / 2);
  const offsets = places.map((place) => place - (places[0] + places.at(-1)) / 2);
  const joint = outlines[deepest];
  joint.origin -= offsets[deepest];
  for (const index of others) {
    const { low, high, origin } = outlines[index];
    const shift = joint.origin + offsets[index] - origin;
    const skip = joint.low.length - low.length;
    for (let tier = 0; tier < low.length; tier++) {
      joint.low[skip + tier] = Math.min(joint.low[skip + tier], low[tier] + shift);
      joint.high[skip + tier] = Math.max(joint.high[skip + tier], high[tier] + shift);
    }
  }
  return [offsets, joint];
}

function layOut(boxes, { space, leastGap, mostGap, gapPerReach }) {
  const offsets = boxes.map(() => 0);
  const waiting = boxes.map(() => []);
  for (let index = boxes.length - 1; index >= 0; index--) {
    const children = waiting[index].reverse();
    let places = [], outline = { low: [], high: [], origin: 0 };
    if (children.length) [places, outline] = join(children.map((child) => child.outline), space);
    children.forEach((child, rank) => (offsets[child.index] = places[rank]));
    outline.low.push(outline.origin - boxes[index].breadth / 2);
    outline.high.push(outline.origin + boxes[index].breadth / 2);
    waiting[boxes[index].parent]?.push({ index, outline });
  }
  const centres = [], depths = [], needs = [], tiers = [];
  let low = Infinity, high = -Infinity;
  boxes.forEach((box, index) => {
    centres.push(index ? centres[box.parent] + offsets[index] : 0);
    depths.push(index ? depths[box.parent] + 1 : 0);
    const need = (needs[depths[index]] ??= { reach: 0, lead: 0, length: 0 });
    need.reach = Math.max(need.reach, Math.abs(offsets[index]));
    need.lead = Math.max(need.lead, box.lead);
    need.length = Math.max(need.length, box.length);
    low = Math.min(low, centres[index] - box.breadth / 2);
    high = Math.max(high, centres[index] + box.breadth / 2);
  });
  for (const { reach, lead, length } of needs) {
    const start = tiers.length ? tiers.at(-1).end + Math.min(Math.max(reach * gapPerReach, leastGap), mostGap) : 0;
    tiers.push({ start, anchor: start + lead, end: start + lead + length });
  }
  return { centres: centres.map((centre) => centre - low), depths, tiers, breadth: high - low };
}
