//! The order of words: as the file stores its categories, or by number, time or character.

use foldhash::HashMap;
use rayon::slice::ParallelSliceMut;
use stat_math::parallel;
use stat_types::metadata::CATEGORIES;

use super::{Column, Numbers, dates, number_key};

impl Column {
    /// The categories that the file stores for this text, unless they are in the usual order.
    pub(crate) fn own_order(&self) -> Option<Vec<String>> {
        self.dictionary()?;
        let categories: Vec<String> = serde_json::from_str(self.metadata(CATEGORIES)?).ok()?;
        let is_usual = sort_words(categories.iter().map(String::as_str), None).is_sorted()
            && self.words().count() <= categories.len();
        (!is_usual).then_some(categories)
    }
}

/// For each row of each text column, the rank of its word among those of all the columns.
pub(crate) fn rank_words(columns: &[&Column], categories: Option<&[String]>) -> Vec<Numbers> {
    let ranks = sort_words(columns.iter().flat_map(|column| column.words()), categories);
    by_row(columns, ranks)
}

/// Spreads the ranks of the columns' words, one column after another, over their rows.
pub(super) fn by_row(columns: &[&Column], ranks: Vec<u32>) -> Vec<Numbers> {
    let mut ranks = ranks.into_iter().map(f64::from);
    let of_column = |column: &&Column| {
        let own: Vec<f64> = ranks.by_ref().take(column.words().count()).collect();
        column.by_word(&own)
    };
    columns.iter().map(of_column).collect()
}

/// The rank of each word, equal for equal words. Those among the `categories` come first, in that
/// order. Others go by number if all are codes, by time if all are dates, and else by character.
pub(super) fn sort_words<'a>(
    words: impl Iterator<Item = &'a str>,
    categories: Option<&[String]>,
) -> Vec<u32> {
    let words: Vec<&str> = words.collect();
    if let Some(categories) = categories {
        let places: HashMap<&str, usize> = categories.iter().map(String::as_str).zip(0..).collect();
        let place = |word: &str| places.get(word).copied().unwrap_or(usize::MAX);
        let keys =
            words.iter().map(|word| place(word)).zip(sort_words(words.iter().copied(), None));
        return ranks(keys);
    }
    if let Some(numbers) = words.iter().map(|word| number_key(word)).collect::<Option<Vec<_>>>() {
        return ranks(numbers.into_iter().zip(words));
    }
    match dates::moments(&words) {
        Ok(moments) => ranks(moments.into_iter().zip(words)),
        Err(_) => ranks(words.into_iter().map(|word| (prefix(word), word))),
    }
}

/// The first bytes of a word as a number, which spares most comparisons a visit to the word.
fn prefix(word: &str) -> u64 {
    let mut bytes = [0; 8];
    bytes.iter_mut().zip(word.bytes()).for_each(|(out, byte)| *out = byte);
    u64::from_be_bytes(bytes)
}

/// The place of each key among the distinct ones, from 0.
pub(super) fn ranks<K: Ord + Send>(keys: impl Iterator<Item = K>) -> Vec<u32> {
    let mut sorted: Vec<(K, u32)> = keys.zip(0..).collect();
    let by_key = |a: &(K, u32), b: &(K, u32)| a.0.cmp(&b.0);
    if parallel::is_large(sorted.len()) {
        sorted.par_sort_unstable_by(by_key);
    } else {
        sorted.sort_unstable_by(by_key);
    }
    let mut ranks = vec![0; sorted.len()];
    for (rank, equal) in sorted.chunk_by(|a, b| a.0 == b.0).enumerate() {
        for (_, at) in equal {
            ranks[*at as usize] = rank as u32;
        }
    }
    ranks
}
