// The first half of a layered drawing: each node's row, and the order within the rows.

/**
 * @typedef {object} Cell A node, or the place where edges pass through a row.
 * @property {number} node For a passage, the node that its edges come from.
 * @property {boolean} is_passage
 * @property {boolean} is_on_spine Whether it lies on a longest path.
 * @property {number} row
 * @property {number} column
 * @property {number} x
 * @property {Cell[]} above
 * @property {Cell[]} below
 */

/** Beyond this many, the longest edges are drawn straight across the rows between their ends. */
const MOST_PASSAGES = 40000;
const SWEEPS = 3;

/**
 * Each node goes right below its sources, or right above its readers if that makes edges no longer.
 * @param {number[][]} sources
 * @param {number[][]} readers
 */
function chooseRows(sources, readers) {
  /** @type {number[]} */
  const earliest = [];
  for (const list of sources) {
    earliest.push(list.reduce((row, source) => Math.max(row, earliest[source] + 1), 0));
  }
  const last = earliest.reduce((a, b) => Math.max(a, b), 0);
  const rows = [...earliest];
  const latest = [...earliest];
  for (let node = sources.length - 1; node >= 0; --node) {
    /** @param {number[]} of */
    const aboveReaders = (of) => readers[node].reduce((row, i) => Math.min(row, of[i] - 1), last);
    latest[node] = aboveReaders(latest);
    if (readers[node].length >= Math.max(sources[node].length, 1)) rows[node] = aboveReaders(rows);
  }
  return rows.map((row, node) => ({ row, is_on_spine: earliest[node] === latest[node] }));
}

/**
 * Sorts each row by the mean column of its neighbours in the row before, up and down in turn.
 * @param {Cell[][]} rows
 */
function untangle(rows) {
  /** @type {(row: Cell[], side: "above" | "below") => void} */
  const sortRow = (row, side) => {
    const keyed = row
      .filter((cell) => cell[side].length > 0)
      .map((cell) => ({
        cell,
        key: cell[side].reduce((sum, other) => sum + other.column, 0) / cell[side].length,
      }))
      .sort((a, b) => a.key - b.key);
    let next = 0;
    row.forEach((cell, column) => {
      // A cell with no neighbour on that side keeps its column.
      if (cell[side].length > 0) row[column] = keyed[next++].cell;
      row[column].column = column;
    });
  };
  for (let sweep = 0; sweep < SWEEPS; ++sweep) {
    if (sweep > 0) for (const row of rows.toReversed()) sortRow(row, "below");
    for (const row of rows) sortRow(row, "above");
  }
}

/**
 * All edges of a node share one lane of passages, so a mask that every layer reads is one line.
 * @param {number[][]} sources For each node, the earlier ones that it reads.
 * @returns {{rows: Cell[][], lanes: Cell[][], readers: number[][]}} A node's lane starts with its
 *     own cell, and has one for each row that follows, as far as its edges are routed.
 */
export function arrangeInRows(sources) {
  /** @type {number[][]} */
  const readers = sources.map(() => []);
  sources.forEach((list, node) => {
    for (const source of list) readers[source].push(node);
  });
  /** @type {Cell[][]} */
  const rows = [];
  /** @type {(node: number, row: number, is_passage: boolean, is_on_spine: boolean) => Cell} */
  const addCell = (node, row, is_passage, is_on_spine) => {
    while (rows.length <= row) rows.push([]);
    const column = rows[row].length;
    rows[row].push({ node, is_passage, is_on_spine, row, column, x: 0, above: [], below: [] });
    return rows[row][column];
  };
  /** @type {(upper: Cell, lower: Cell) => void} */
  const link = (upper, lower) => {
    upper.below.push(lower);
    lower.above.push(upper);
  };
  const places = chooseRows(sources, readers);
  const lanes = places.map(({ row, is_on_spine }, node) => [
    addCell(node, row, false, is_on_spine),
  ]);

  /** @type {(node: number, reader: number) => number} */
  const rowsBetween = (node, reader) => places[reader].row - places[node].row - 1;
  const wishes = readers.map((list, node) => ({
    node,
    passages: list.reduce((most, reader) => Math.max(most, rowsBetween(node, reader)), 0),
  }));
  let total = 0;
  for (const { node, passages } of wishes.sort((a, b) => a.passages - b.passages)) {
    const lane = lanes[node];
    total += passages;
    for (let step = 1; step <= passages && total <= MOST_PASSAGES; ++step) {
      lane.push(addCell(node, lane[0].row + step, true, false));
      link(lane[step - 1], lane[step]);
    }
    for (const reader of readers[node]) {
      const end = lane[rowsBetween(node, reader)];
      if (end) link(end, lanes[reader][0]);
    }
  }
  untangle(rows);
  return { rows, lanes, readers };
}
