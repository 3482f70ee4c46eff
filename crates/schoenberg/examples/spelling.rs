//! Finds the nearest words to some misspelt ones, with objects from memory.

use schoenberg::prelude::*;

fn main() -> schoenberg::Result<()> {
    let words = ["distance", "kernel", "cluster", "measure", "neighbour"];
    let space = Space::params().measure("levenshtein").fit(&Dataset::from_strings(words)?)?;

    let typed = ["kernal", "mesure", "nieghbor"];
    let nearest = space.nearest_to(&Dataset::from_strings(typed)?, 1)?;
    for (query, text) in typed.iter().enumerate() {
        let word = words[nearest.neighbours[query][0]];
        println!("{text}: {word}, at a distance of {}", nearest.distances[(query, 0)]);
    }
    Ok(())
}
