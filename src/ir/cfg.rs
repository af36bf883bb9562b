//! Predecessors, block order and dominators of a function.
//!
//! Dominators follow Lengauer and Tarjan, "A Fast Algorithm for Finding Dominators in a Flowgraph"
//! (1979), in the simple version: O(e log n) for n blocks and e edges. Nothing recurses.

use cranelift_entity::SecondaryMap;

use super::{Block, Function};

/// The control-flow graph of a function, as it was when this was computed.
#[derive(Clone, Debug)]
pub struct Cfg {
    nodes: SecondaryMap<Block, Node>,
    rpo: Vec<Block>,
}

#[derive(Clone, Debug, Default)]
struct Node {
    preds: Vec<Block>,
    rpo_index: Option<usize>,
    idom: Option<Block>,
    /// Its position in a preorder of the dominator tree.
    position: usize,
    /// How many blocks it dominates. They are the ones from `position` on.
    dominated: usize,
}

impl Cfg {
    /// Analyzes `function`, whose edges must lead to its own blocks.
    pub fn new(function: &Function) -> Cfg {
        let search = Search::new(function);
        let rpo = search.postorder.iter().rev().copied().collect();
        let mut cfg = Cfg { nodes: SecondaryMap::new(), rpo };
        for (index, &block) in cfg.rpo.iter().enumerate() {
            cfg.nodes[block].rpo_index = Some(index);
            for to in function.successors(block) {
                let preds = &mut cfg.nodes[to].preds;
                if preds.last() != Some(&block) {
                    preds.push(block);
                }
            }
        }
        cfg.find_dominators(&search);
        cfg.number_dominator_tree();
        cfg
    }

    /// The reachable blocks with an edge to `block`, each once, in reverse postorder.
    pub fn preds(&self, block: Block) -> &[Block] {
        &self.nodes[block].preds
    }

    /// The reachable blocks in reverse postorder. Where there is a choice, the target of a block's
    /// first edge comes first.
    pub fn rpo(&self) -> &[Block] {
        &self.rpo
    }

    /// The position of `block` in [`rpo`](Cfg::rpo); `usize::MAX` if it is unreachable.
    pub fn rpo_index(&self, block: Block) -> usize {
        self.nodes[block].rpo_index.unwrap_or(usize::MAX)
    }

    /// Whether a path leads from the entry to `block`.
    pub fn is_reachable(&self, block: Block) -> bool {
        self.nodes[block].rpo_index.is_some()
    }

    /// The nearest other block that dominates `block`. The entry and unreachable blocks have none.
    pub fn idom(&self, block: Block) -> Option<Block> {
        self.nodes[block].idom
    }

    /// Whether every path from the entry to `b` meets `a`, in constant time. Every block dominates
    /// itself; apart from that, unreachable blocks neither dominate nor are dominated.
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let Node { position, dominated, .. } = self.nodes[a];
        let below = position..position + dominated;
        a == b || (self.is_reachable(b) && below.contains(&self.nodes[b].position))
    }

    /// Works on preorder numbers throughout, as the paper does.
    fn find_dominators(&mut self, search: &Search) {
        let count = search.preorder.len();
        let mut forest = Forest::new(count);
        let mut idom = vec![0; count];
        let mut buckets = vec![Vec::new(); count];
        for w in (1..count).rev() {
            for &pred in self.preds(search.preorder[w]) {
                let least = forest.eval(search.number[pred]);
                forest.semi[w] = forest.semi[w].min(forest.semi[least]);
            }
            buckets[forest.semi[w]].push(w);
            let parent = search.parent[w];
            forest.ancestor[w] = Some(parent);
            for v in std::mem::take(&mut buckets[parent]) {
                let least = forest.eval(v);
                idom[v] = if forest.semi[least] < forest.semi[v] { least } else { parent };
            }
        }
        for w in 1..count {
            if idom[w] != forest.semi[w] {
                idom[w] = idom[idom[w]];
            }
            self.nodes[search.preorder[w]].idom = Some(search.preorder[idom[w]]);
        }
    }

    /// Reverse postorder has each block after its dominator, so two sweeps replace a tree walk.
    fn number_dominator_tree(&mut self) {
        for &block in self.rpo.iter().rev() {
            self.nodes[block].dominated += 1;
            if let Some(idom) = self.nodes[block].idom {
                self.nodes[idom].dominated += self.nodes[block].dominated;
            }
        }
        let mut next_child = SecondaryMap::<Block, usize>::new();
        for &block in &self.rpo {
            let node = &mut self.nodes[block];
            if let Some(idom) = node.idom {
                node.position = next_child[idom];
                next_child[idom] += node.dominated;
            }
            next_child[block] = node.position + 1;
        }
    }
}

/// A depth-first search from the entry.
struct Search {
    preorder: Vec<Block>,
    postorder: Vec<Block>,
    /// Each block's position in `preorder`.
    number: SecondaryMap<Block, usize>,
    /// The parent in the search tree, from position to position.
    parent: Vec<usize>,
}

impl Search {
    fn new(function: &Function) -> Search {
        const UNSEEN: usize = usize::MAX;
        let entry = function.entry();
        let mut search = Search {
            preorder: vec![entry],
            postorder: Vec::new(),
            number: SecondaryMap::with_default(UNSEEN),
            parent: vec![0],
        };
        search.number[entry] = 0;
        let edges = |block: Block| function.blocks[block].terminator.edges().iter();
        let mut stack = vec![(entry, edges(entry))];
        while let Some((block, rest)) = stack.last_mut() {
            // The edge searched last ends up first in reverse postorder.
            let Some(edge) = rest.rfind(|edge| search.number[edge.to] == UNSEEN) else {
                search.postorder.push(*block);
                stack.pop();
                continue;
            };
            search.parent.push(search.number[*block]);
            search.number[edge.to] = search.preorder.len();
            search.preorder.push(edge.to);
            stack.push((edge.to, edges(edge.to)));
        }
        search
    }
}

/// The part of the search tree that has been processed, with compressed paths.
struct Forest {
    ancestor: Vec<Option<usize>>,
    /// The node with the least semidominator on the path up to, but without, `ancestor`.
    label: Vec<usize>,
    semi: Vec<usize>,
    path: Vec<(usize, usize)>,
}

impl Forest {
    fn new(count: usize) -> Forest {
        let identity: Vec<usize> = (0..count).collect();
        Forest {
            ancestor: vec![None; count],
            label: identity.clone(),
            semi: identity,
            path: Vec::new(),
        }
    }

    /// The node with the least semidominator from `v` up to, but without, the root of its tree.
    fn eval(&mut self, v: usize) -> usize {
        let mut node = v;
        while let Some(above) = self.ancestor[node].filter(|&above| self.ancestor[above].is_some())
        {
            self.path.push((node, above));
            node = above;
        }
        while let Some((node, above)) = self.path.pop() {
            if self.semi[self.label[above]] < self.semi[self.label[node]] {
                self.label[node] = self.label[above];
            }
            self.ancestor[node] = self.ancestor[above];
        }
        self.label[v]
    }
}

#[cfg(test)]
mod tests {
    use cranelift_entity::EntityRef;
    use fastrand::Rng;

    use super::*;
    use crate::ir::{Edge, Terminator};

    fn graph(successors: &[Vec<usize>]) -> Function {
        let mut function = Function::new("graph", &[], &[]);
        while function.blocks.len() < successors.len() {
            function.add_block();
        }
        for (block, targets) in function.blocks.values_mut().zip(successors) {
            let edges = targets.iter().map(|&to| Edge { to: Block::new(to), args: Vec::new() });
            block.terminator = Terminator::Opaque(Vec::new(), edges.collect());
        }
        function
    }

    /// Which blocks the entry reaches without entering `avoid`.
    fn reached(successors: &[Vec<usize>], avoid: Option<usize>) -> Vec<bool> {
        let mut seen = vec![false; successors.len()];
        let mut stack = vec![0];
        while let Some(block) = stack.pop() {
            if Some(block) != avoid && !std::mem::replace(&mut seen[block], true) {
                stack.extend(&successors[block]);
            }
        }
        seen
    }

    #[test]
    fn lists_reachable_predecessors_once_and_first_edges_first() {
        let cfg = Cfg::new(&graph(&[vec![2, 1], vec![3, 3], vec![3], vec![], vec![3]]));
        assert_eq!(cfg.rpo(), [0, 2, 1, 3].map(Block::new));
        assert_eq!(cfg.preds(Block::new(3)), [2, 1].map(Block::new));
        assert_eq!(cfg.rpo_index(Block::new(1)), 2);
        assert_eq!(cfg.rpo_index(Block::new(4)), usize::MAX);
    }

    #[test]
    fn dominance_matches_its_definition_on_random_graphs() {
        for seed in 0..500 {
            let mut random = Rng::with_seed(seed);
            let count = 2 + random.usize(..14);
            let successors: Vec<Vec<usize>> = (0..count)
                .map(|_| {
                    (0..1 + random.usize(..3)).map(|_| 1 + random.usize(..count - 1)).collect()
                })
                .collect();
            let cfg = Cfg::new(&graph(&successors));
            let reachable = reached(&successors, None);
            for a in 0..count {
                assert_eq!(cfg.is_reachable(Block::new(a)), reachable[a], "seed {seed}");
                let without_a = reached(&successors, Some(a));
                for b in 0..count {
                    let expected = a == b || (reachable[b] && !without_a[b]);
                    let (a, b) = (Block::new(a), Block::new(b));
                    assert_eq!(cfg.dominates(a, b), expected, "seed {seed}: {a} over {b}");
                    let above = cfg.idom(b).is_some_and(|idom| cfg.dominates(a, idom));
                    assert_eq!(above, expected && a != b, "seed {seed}: {a} above {b}");
                }
            }
        }
    }

    #[test]
    fn handles_a_deep_chain_with_edges_back_and_out() {
        let last = 100_000;
        let mut successors: Vec<_> = (0..last).map(|i| vec![last, 1, i + 1]).collect();
        successors.push(Vec::new());
        let cfg = Cfg::new(&graph(&successors));
        assert_eq!(cfg.idom(Block::new(last)), Some(Block::new(0)));
        assert_eq!(cfg.idom(Block::new(last - 1)), Some(Block::new(last - 2)));
        assert!(cfg.dominates(Block::new(1), Block::new(last - 1)));
    }
}
