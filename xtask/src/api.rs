//! A listing of the libraries' public API, so that every change to it shows in a diff.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use syn::{Attribute, Fields, ImplItem, Item, TraitItem, Type, UseTree, Visibility, parse_quote};

use crate::workspace::files;

const LIBRARIES: [&str; 7] = [
    "schoenberg",
    "sch-core",
    "sch-bernstein",
    "sch-mds",
    "sch-combinatorial",
    "sch-classify",
    "sch-cluster",
];

pub fn listing() -> Result<String> {
    let mut text =
        "// Made by `cargo xtask regenerate`. Impls that a macro writes are not listed.\n"
            .to_owned();
    for library in LIBRARIES {
        let source = Path::new("crates").join(library).join("src");
        let mut exported = BTreeSet::new();
        let mut borrowed = BTreeSet::new();
        for item in parse(&source.join("lib.rs"))? {
            if let Item::Use(item) = item
                && is_public(&item.vis, &item.attrs)
            {
                // The items of sch-base are listed in full once, under sch-core.
                let is_borrowed = library != "sch-core"
                    && matches!(&item.tree, UseTree::Path(path) if path.ident.to_string().starts_with("sch_"));
                collect_names(&item.tree, if is_borrowed { &mut borrowed } else { &mut exported });
            }
        }
        let mut sources = files(&source, "rs")?;
        if library == "sch-core" {
            sources.extend(files(Path::new("crates/sch-base/src"), "rs")?);
        }
        let mut items = Vec::new();
        for file in &sources {
            items.extend(parse(file)?.into_iter().filter_map(|item| outline(item, &exported)));
        }
        items.sort_by_key(|(name, item)| (name.clone(), matches!(item, Item::Impl(_))));
        let items = items.into_iter().map(|(_, item)| item).collect();
        let code = prettyplease::unparse(&syn::File { shebang: None, attrs: Vec::new(), items });
        text += &format!("\n// {library}\n\n");
        text.extend(borrowed.iter().map(|name| format!("pub use {name};\n")));
        text.extend(
            code.lines()
                .filter(|line| !line.trim_start().starts_with("///"))
                .map(|line| format!("{line}\n")),
        );
    }
    Ok(text)
}

fn parse(path: &Path) -> Result<Vec<Item>> {
    Ok(syn::parse_file(&std::fs::read_to_string(path)?)?.items)
}

fn collect_names(tree: &UseTree, names: &mut BTreeSet<String>) {
    match tree {
        UseTree::Path(path) => collect_names(&path.tree, names),
        UseTree::Group(group) => group.items.iter().for_each(|tree| collect_names(tree, names)),
        UseTree::Name(name) => drop(names.insert(name.ident.to_string())),
        UseTree::Rename(_) | UseTree::Glob(_) => {}
    }
}

fn is_public(visibility: &Visibility, attributes: &[Attribute]) -> bool {
    matches!(visibility, Visibility::Public(_)) && !is_hidden(attributes)
}

fn is_hidden(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| {
        attribute.path().is_ident("doc")
            && attribute.meta.require_list().is_ok_and(|list| list.tokens.to_string() == "hidden")
    })
}

/// An exported item without its bodies and private parts, and the name to file it under.
fn outline(mut item: Item, exported: &BTreeSet<String>) -> Option<(String, Item)> {
    let name = match &mut item {
        Item::Struct(item) if is_public(&item.vis, &item.attrs) => {
            if !item.fields.iter().any(|field| is_public(&field.vis, &field.attrs)) {
                item.fields = Fields::Unnamed(parse_quote!((_)));
            }
            item.ident.to_string()
        }
        Item::Enum(item) if is_public(&item.vis, &item.attrs) => item.ident.to_string(),
        Item::Type(item) if is_public(&item.vis, &item.attrs) => item.ident.to_string(),
        Item::Fn(item) if is_public(&item.vis, &item.attrs) => {
            item.block = parse_quote!({});
            item.sig.ident.to_string()
        }
        Item::Trait(item) if is_public(&item.vis, &item.attrs) => {
            for member in &mut item.items {
                if let TraitItem::Fn(method) = member {
                    method.default.iter_mut().for_each(|body| *body = parse_quote!({}));
                }
            }
            item.ident.to_string()
        }
        Item::Impl(item) if !is_hidden(&item.attrs) => {
            item.items.retain_mut(|member| match member {
                ImplItem::Fn(method) => {
                    method.block = parse_quote!({});
                    method.attrs.retain(|attribute| !attribute.path().is_ident("inline"));
                    is_public(&method.vis, &method.attrs)
                }
                ImplItem::Const(constant) => {
                    constant.expr = parse_quote!(_);
                    is_public(&constant.vis, &constant.attrs)
                }
                _ => true,
            });
            let Type::Path(implementor) = &*item.self_ty else { return None };
            let shown = item.trait_.is_some() || !item.items.is_empty();
            implementor.path.segments.last().filter(|_| shown)?.ident.to_string()
        }
        _ => return None,
    };
    exported.contains(&name).then_some((name, item))
}
