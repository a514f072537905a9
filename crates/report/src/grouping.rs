//! Grouping and deduplication that preserve the order of first occurrence.

use std::collections::HashMap;
use std::hash::Hash;

/// Groups `items` by `key`, in order of each key's first occurrence.
pub fn group_by<T, K: Eq + Hash + Clone>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<(K, Vec<T>)> {
    let (mut group_indexes, mut groups) = (HashMap::new(), Vec::new());
    for item in items {
        let index = *group_indexes.entry(key(&item)).or_insert_with_key(|key| {
            groups.push((key.clone(), Vec::new()));
            groups.len() - 1
        });
        groups[index].1.push(item);
    }
    groups
}

/// Collects the distinct `items`, in order of first occurrence.
pub fn collect_distinct<T: Eq + Hash + Clone>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    group_by(items, T::clone).into_iter().map(|(item, _)| item).collect()
}
