/** A member of a tree. Its root is known, or else found through its parent. */
export interface TreeNode {
  parent?: bigint;
  root?: bigint;
}

/**
 * Gives an id's root, and notes it in every node on the way. An id with no node is a root. An import
 * can make replies answer each other in a ring, whose root is then its lowest id.
 */
export function findRoot(nodes: ReadonlyMap<bigint, TreeNode>, id: bigint): bigint {
  const way = new Map<bigint, TreeNode>();
  let root = id;
  for (let node; (node = nodes.get(root));) {
    if (way.has(root)) {
      const walked = [...way.keys()];
      root = walked.slice(walked.indexOf(root)).reduce((a, b) => (a < b ? a : b));
      break;
    }
    way.set(root, node);
    if (node.root !== undefined || node.parent === undefined) {
      root = node.root ?? root;
      break;
    }
    root = node.parent;
  }
  for (const node of way.values()) node.root = root;
  return root;
}
