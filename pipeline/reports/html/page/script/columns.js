// The second half of a layered drawing: horizontal positions. As in Brandes and Köpf's method,
// cells are joined into vertical blocks, which keeps long edges and the main path straight.

/** @import { Cell } from "./layers.js" */

/**
 * @typedef {object} Block
 * @property {number} x
 * @property {{block: Block, gap: number}[]} left The blocks beside it, and the least distances.
 * @property {{block: Block, gap: number}[]} right
 * @property {Block[]} linked One for each edge to another block.
 */

const SETTLING_ROUNDS = 12;

/**
 * The edges into a row that will be vertical. No two of them cross or share a cell.
 * @param {Cell[]} row
 * @returns {Map<Cell, Cell>} The upper cell of each, by its lower one.
 */
function verticalEdges(row) {
  /** @type {(upper: Cell, lower: Cell) => number} */
  const priority = (upper, lower) => {
    if (upper.is_passage && lower.is_passage) return 4;
    if (upper.is_passage || lower.is_passage) return 0;
    // Of a fan's edges, the middle one.
    const offCentre = (/** @type {Cell[]} */ fan, /** @type {Cell} */ cell) =>
      Math.abs((fan[0].column + fan[fan.length - 1].column) / 2 - cell.column);
    const centrality = 1 / (2 + offCentre(upper.below, lower) + offCentre(lower.above, upper));
    return (upper.is_on_spine && lower.is_on_spine ? 2 : 1) + centrality;
  };
  const edges = row
    .flatMap((lower) =>
      lower.above.map((upper) => ({ upper, lower, rank: priority(upper, lower) })),
    )
    .sort((a, b) => b.rank - a.rank);
  /** @type {typeof edges} */
  const chosen = [];
  for (const edge of edges) {
    /** @param {typeof edge} other */
    const isParallel = (other) =>
      (edge.upper.column - other.upper.column) * (edge.lower.column - other.lower.column) > 0;
    if (chosen.every(isParallel)) chosen.push(edge);
  }
  return new Map(chosen.map(({ upper, lower }) => [lower, upper]));
}

/**
 * Puts each block as far left as it can go.
 * @param {Block[]} blocks
 * @returns {Block[]} Each after those to its left.
 */
function packLeft(blocks) {
  const waiting = new Map(blocks.map((block) => [block, block.left.length]));
  const ordered = blocks.filter((block) => block.left.length === 0);
  for (const placed of ordered) {
    for (const { block, gap } of placed.right) {
      block.x = Math.max(block.x, placed.x + gap);
      const remaining = (waiting.get(block) ?? 0) - 1;
      waiting.set(block, remaining);
      if (remaining === 0) ordered.push(block);
    }
  }
  return ordered;
}

/**
 * Moves the block towards those that it has edges to, as far as its neighbours allow.
 * @param {Block} block
 */
function settle(block) {
  if (block.linked.length === 0) return;
  let x = block.linked.reduce((sum, other) => sum + other.x, 0) / block.linked.length;
  for (const { block: other, gap } of block.left) x = Math.max(x, other.x + gap);
  for (const { block: other, gap } of block.right) x = Math.min(x, other.x - gap);
  block.x = x;
}

/**
 * Sets each cell's `x`, which is its centre.
 * @param {Cell[][]} rows
 * @param {(cell: Cell) => number} widthOf Includes the space around the cell.
 */
export function placeInColumns(rows, widthOf) {
  /** @type {Block[][]} */
  const grid = [];
  for (const row of rows) {
    const vertical = verticalEdges(row);
    /** @param {Cell} cell */
    const blockOf = (cell) => grid[cell.row][cell.column];
    grid.push(
      row.map((cell) => {
        const upper = vertical.get(cell);
        return upper ? blockOf(upper) : { x: 0, left: [], right: [], linked: [] };
      }),
    );
    for (const cell of row) {
      const block = blockOf(cell);
      const before = row[cell.column - 1];
      if (before) {
        const gap = (widthOf(before) + widthOf(cell)) / 2;
        block.left.push({ block: blockOf(before), gap });
        blockOf(before).right.push({ block, gap });
      }
      for (const other of cell.above.map(blockOf).filter((other) => other !== block)) {
        block.linked.push(other);
        other.linked.push(block);
      }
    }
  }
  const blocks = packLeft([...new Set(grid.flat())]);
  for (let round = 0; round < SETTLING_ROUNDS; ++round) blocks.reverse().forEach(settle);
  for (const cell of rows.flat()) cell.x = Math.round(grid[cell.row][cell.column].x);
}
