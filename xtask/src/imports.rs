//! Checking that no modules of a crate import each other, directly or through others.
//!
//! An import counts between the two siblings that contain its ends. So `a::x` importing `b::y` while `b::z`
//! imports `a::w` is a circle of `a` and `b`. A module and its own children may import each other.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use syn::{Item, UseTree};

use crate::workspace::{crates, files};

/// The names from the root of a crate down to a module.
type Module = Vec<String>;
/// The siblings that each module imports.
type Imports = BTreeMap<Module, BTreeSet<Module>>;

pub fn check() -> Result<()> {
    let mut circles = Vec::new();
    for folder in crates()? {
        let source = folder.join("src");
        let mut modules = BTreeMap::new();
        for file in files(&source, "rs")? {
            modules.insert(module_of(file.strip_prefix(&source)?), fs::read_to_string(&file)?);
        }
        for module in on_a_circle(&imports_among(&modules)?) {
            circles.push(format!("{}: {}", source.display(), module.join("::")));
        }
    }
    ensure!(
        circles.is_empty(),
        "these modules lie on a circle of imports:\n{}",
        circles.join("\n")
    );
    Ok(())
}

fn module_of(file: &Path) -> Module {
    let path = file.with_extension("");
    let names = path.iter().map(|name| name.to_string_lossy().into_owned());
    names.filter(|name| !["mod", "lib", "main"].contains(&name.as_str())).collect()
}

/// `sources` has the text of each module. Tests may import anything.
fn imports_among(sources: &BTreeMap<Module, String>) -> Result<Imports> {
    let mut imports = Imports::new();
    for (module, text) in sources.iter().filter(|(module, _)| !module.contains(&"tests".into())) {
        for item in syn::parse_file(text)?.items {
            let Item::Use(import) = item else { continue };
            for target in paths(&import.tree).iter().filter_map(|path| resolved(module, path)) {
                let shared = module.iter().zip(&target).take_while(|(a, b)| a == b).count();
                let siblings = module.get(..=shared).zip(target.get(..=shared));
                if let Some((from, to)) = siblings.filter(|(_, to)| sources.contains_key(*to)) {
                    imports.entry(from.to_vec()).or_default().insert(to.to_vec());
                }
            }
        }
    }
    Ok(imports)
}

/// Each path of a `use`, with its braces multiplied out.
fn paths(tree: &UseTree) -> Vec<Vec<String>> {
    match tree {
        UseTree::Path(path) => {
            let with_its_start = |rest| [vec![path.ident.to_string()], rest].concat();
            paths(&path.tree).into_iter().map(with_its_start).collect()
        }
        UseTree::Group(group) => group.items.iter().flat_map(paths).collect(),
        UseTree::Name(name) => vec![vec![name.ident.to_string()]],
        UseTree::Rename(rename) => vec![vec![rename.ident.to_string()]],
        UseTree::Glob(_) => vec![Vec::new()],
    }
}

/// A path from the root of the crate, unless it leads into the module itself or to another crate.
fn resolved(module: &Module, path: &[String]) -> Option<Vec<String>> {
    let steps_up = path.iter().take_while(|name| *name == "super").count();
    match path.first()?.as_str() {
        "crate" => Some(path[1..].to_vec()),
        "super" => {
            Some([&module[..module.len().checked_sub(steps_up)?], &path[steps_up..]].concat())
        }
        _ => None,
    }
}

/// The modules from which imports lead back to themselves.
fn on_a_circle(imports: &Imports) -> Vec<&Module> {
    let leads_back = |start: &&Module| {
        let mut reached = BTreeSet::new();
        let mut waiting = vec![*start];
        while let Some(module) = waiting.pop() {
            waiting.extend(
                imports.get(module).into_iter().flatten().filter(|next| reached.insert(*next)),
            );
        }
        reached.contains(start)
    };
    imports.keys().filter(leads_back).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn circle(sources: &[(&str, &str)]) -> Vec<String> {
        let sources =
            sources.iter().map(|(file, text)| (module_of(Path::new(file)), text.to_string()));
        let imports = imports_among(&sources.collect()).unwrap();
        on_a_circle(&imports).into_iter().map(|module| module.join("::")).collect()
    }

    #[test]
    fn a_circle_is_found_through_folders_and_third_modules() {
        let mut sources = vec![
            ("a/mod.rs", "pub use x::X;"),
            ("a/x.rs", "use super::Y; use crate::{b::B, d};"),
            ("b.rs", "use super::c::*; use std::fmt;"),
            ("c.rs", ""),
            ("d.rs", ""),
        ];
        assert!(circle(&sources).is_empty());
        sources[3].1 = "use crate::a::X as Z;";
        assert_eq!(circle(&sources), ["a", "b", "c"]);
    }
}
