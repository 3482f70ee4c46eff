//! The links between the nodes of a tree, in a form that can be rearranged. Nothing recurses.

/// The children of each node. Nodes keep their numbers when the tree is rearranged.
pub(crate) struct Shape {
    pub children: Vec<Vec<usize>>,
    pub root: usize,
}

impl Shape {
    /// From the number of children of each node of one tree, in postorder.
    pub fn from_postorder(child_counts: impl Iterator<Item = usize>) -> Self {
        let mut children = Vec::new();
        let mut subtrees = Vec::new();
        for (node, count) in child_counts.enumerate() {
            children.push(subtrees.split_off(subtrees.len() - count));
            subtrees.push(node);
        }
        Self { root: children.len() - 1, children }
    }

    /// The nodes, each after its children.
    pub fn postorder(&self) -> Vec<usize> {
        let mut nodes = Vec::with_capacity(self.children.len());
        let mut waiting = vec![self.root];
        while let Some(node) = waiting.pop() {
            nodes.push(node);
            waiting.extend(&self.children[node]);
        }
        nodes.reverse();
        nodes
    }

    /// A node and its ancestors, up to the root.
    pub fn path_to_root(&self, node: usize) -> Vec<usize> {
        let mut parents = vec![None; self.children.len()];
        for (parent, children) in self.children.iter().enumerate() {
            for &child in children {
                parents[child] = Some(parent);
            }
        }
        std::iter::successors(Some(node), |&child| parents[child]).collect()
    }

    /// Makes the first node of a [path to the root](Self::path_to_root) the root.
    pub fn reverse(&mut self, path: &[usize]) {
        for link in path.windows(2) {
            let child = link[0];
            let parent = link[1];
            self.children[parent].retain(|&node| node != child);
            self.children[child].push(parent);
        }
        self.root = path[0];
    }

    /// Puts `new` in the place of a child.
    pub fn replace_child(&mut self, parent: usize, child: usize, new: usize) {
        for node in self.children[parent].iter_mut().filter(|node| **node == child) {
            *node = new;
        }
    }
}
