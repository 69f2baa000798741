import { styleText } from 'node:util';
import type { TaskState } from '../../operations/pipelines.js';
import { printable } from '../output.js';
import { STATE_MARKS } from './state-marks.js';

export interface GraphNode {
  name: string;
  run: string;
  after: string[];
  when?: string | undefined;
  state?: TaskState | undefined;
  /** The tasks of the pipeline that it runs. */
  inner?: GraphNode[] | undefined;
}

const MOST_LANES = 16;

/** Each lane is an edge on its way down, and holds the name of the task that it leads to. */
type Lanes = (string | undefined)[];

/** A row in which the lane `from` is joined to the lanes `others`, which are to its right. */
function junction(lanes: Lanes, from: number, others: number[], [corner, tee]: string): string {
  const last = Math.max(...others);
  const cells = Array.from(lanes, (lane, at) => {
    const across = at >= from && at < last ? '─' : ' ';
    if (at === from) return `├${across}`;
    if (others.includes(at)) return `${at === last ? corner : tee}${across}`;
    return `${lane === undefined ? across : '│'}${across}`;
  });
  return cells.join('').trimEnd();
}

/** As `git log --graph` draws. Undefined if that would be too wide. */
function drawLanes(
  nodes: GraphNode[],
  markOf: (node: GraphNode) => string,
  labelOf: (node: GraphNode) => string,
): string[] | undefined {
  const children = new Map(nodes.map(({ name }): [string, string[]] => [name, []]));
  for (const { name, after } of nodes) for (const parent of after) children.get(parent)?.push(name);
  const lanes: Lanes = [];
  const freeLane = (from: number): number =>
    lanes.includes(undefined, from) ? lanes.indexOf(undefined, from) : lanes.length;
  const lines: string[] = [];
  for (const node of nodes) {
    const [own = freeLane(0), ...merging] = lanes.flatMap((lane, at) => (lane === node.name ? at : []));
    lanes[own] = node.name;
    if (merging.length > 0) lines.push(junction(lanes, own, merging, '╯┴'));
    for (const at of merging) lanes[at] = undefined;
    while (lanes.at(-1) === undefined) lanes.pop();
    lines.push(
      `${lanes.map((lane, at) => (at === own ? markOf(node) : lane === undefined ? ' ' : '│')).join(' ')}  ${labelOf(node)}`,
    );
    const [first, ...others] = children.get(node.name) ?? [];
    lanes[own] = first;
    if (others.length > MOST_LANES) return undefined;
    const forks = others.map((child) => {
      const at = freeLane(own + 1);
      lanes[at] = child;
      return at;
    });
    if (lanes.length > MOST_LANES) return undefined;
    if (forks.length > 0) lines.push(junction(lanes, own, forks, '╮┬'));
  }
  return lines;
}

/** `nodes` are in an order in which they can run. */
export function drawForTerminal(nodes: GraphNode[], coloured: boolean): string {
  const paint = ({ state }: GraphNode, text: string): string => {
    return state && coloured ? styleText(STATE_MARKS[state].colour, text, { validateStream: false }) : text;
  };
  const markOf = (node: GraphNode): string => paint(node, node.state ? STATE_MARKS[node.state].mark : '●');
  const labelOf = (node: GraphNode): string => {
    const about = printable([node.run, node.when].filter(Boolean).join(', '));
    return `${paint(node, node.name)} (${about})${node.state ? ` ${paint(node, node.state)}` : ''}`;
  };
  const listed = (node: GraphNode): string =>
    `${markOf(node)}  ${labelOf(node)}${node.after.length > 0 ? ` ← ${node.after.join(', ')}` : ''}`;
  const inners = nodes.flatMap(({ name, inner }) =>
    inner ? `\n${name}:\n${drawForTerminal(inner, coloured).replace(/^(?=.)/gm, '  ')}` : [],
  );
  return [...(drawLanes(nodes, markOf, labelOf) ?? nodes.map(listed)), ...inners].join('\n');
}

const escapeLabel = (text: string): string =>
  text.replace(/[^\p{L}\p{M}\p{N}_ .-]/gu, (sign) => `#${sign.codePointAt(0)};`);

/** Mermaid has keywords, such as `end`, so names are only labels, and ids are `prefix` and a number. */
function mermaidLines(nodes: GraphNode[], prefix: string): string[] {
  const ids = new Map(nodes.map(({ name }, at) => [name, prefix + at]));
  const boxes = nodes.flatMap(({ name, run, state, inner }, at) => {
    const id = prefix + at;
    const box = inner
      ? [`subgraph ${id}["${escapeLabel(name)}"]`, ...mermaidLines(inner, `${id}_`), 'end']
      : [`${id}["${escapeLabel(name)}<br/>${escapeLabel(run)}"]`];
    return state ? [...box, `style ${id} fill:${STATE_MARKS[state].fill},color:#000`] : box;
  });
  const edges = nodes.flatMap(({ name, after, when }) => {
    return after.map((parent) => `${ids.get(parent)} -->${when ? `|${when}|` : ''} ${ids.get(name)}`);
  });
  return [...boxes, ...edges].map((line) => `  ${line}`);
}

export function drawAsMermaid(nodes: GraphNode[]): string {
  return ['flowchart TD', ...mermaidLines(nodes, 't')].join('\n');
}
