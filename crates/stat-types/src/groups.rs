use std::fmt::Display;
use std::hash::Hash;
use std::sync::Arc;

use foldhash::HashMap;

use crate::{Error, check_length};

/// Rows split into groups: each row has a code below [`count`](Self::count).
///
/// Strata, clusters, domains, classes and folds are all `Groups`. A group may have no rows.
/// Clones share their codes, so they cost nothing.
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "wire::Groups", into = "wire::Groups"))]
pub struct Groups {
    codes: Arc<Vec<u32>>,
    count: usize,
    labels: Option<Arc<[String]>>,
}

impl Groups {
    /// Groups rows by any sortable key. Codes follow the keys' order, and the keys become labels.
    pub fn of<K: Ord + Hash + Clone + Display>(keys: &[K]) -> Self {
        let (groups, distinct) = Self::from_keys(keys);
        let labels = distinct.iter().map(ToString::to_string).collect();
        Self { labels: Some(labels), ..groups }
    }

    /// Groups rows by key, and returns the distinct keys in ascending order, which is code order.
    pub fn from_keys<K: Ord + Hash + Clone>(keys: impl IntoIterator<Item = K>) -> (Self, Vec<K>) {
        let mut seen: HashMap<K, u32> = HashMap::default();
        let mut last: Option<(K, u32)> = None;
        let code_of = |key: K| match &last {
            // Files are often sorted by their keys, and a run needs no hashing.
            Some((previous, code)) if *previous == key => *code,
            _ => {
                let next = seen.len() as u32;
                let code = *seen.entry(key.clone()).or_insert(next);
                last = Some((key, code));
                code
            }
        };
        let mut codes: Vec<u32> = keys.into_iter().map(code_of).collect();

        let mut distinct: Vec<(K, u32)> = seen.into_iter().collect();
        distinct.sort_unstable();
        let mut rank = vec![0; distinct.len()];
        for (position, (_, code)) in distinct.iter().enumerate() {
            rank[*code as usize] = position as u32;
        }
        if !rank.is_sorted() {
            codes.iter_mut().for_each(|code| *code = rank[*code as usize]);
        }
        (Self::unchecked(codes, rank.len()), distinct.into_iter().map(|(key, _)| key).collect())
    }

    /// [`from_keys`](Self::from_keys) for whole numbers below `bound`, without hashing where a
    /// table of that size is cheap.
    ///
    /// # Panics
    /// A key at or above `bound` may panic.
    pub fn from_bounded_keys(
        keys: impl ExactSizeIterator<Item = u64>,
        bound: u64,
    ) -> (Self, Vec<u64>) {
        if bound > (2 * keys.len() as u64).clamp(1 << 12, u32::MAX.into()) {
            return Self::from_keys(keys);
        }
        // A key's code is that of its page plus a byte, which keeps the table in the cache.
        const PAGE: usize = 256;
        let mut in_page = vec![0_u8; bound as usize];
        let marked = keys.map(|key| {
            in_page[key as usize] = 1;
            key as u32
        });
        let mut codes: Vec<u32> = marked.collect();
        let (mut distinct, mut of_page) = (Vec::new(), Vec::new());
        for (page, cells) in in_page.chunks_mut(PAGE).enumerate() {
            let first = distinct.len();
            of_page.push(first as u32);
            for (at, cell) in cells.iter_mut().enumerate().filter(|(_, cell)| **cell == 1) {
                *cell = (distinct.len() - first) as u8;
                distinct.push((page * PAGE + at) as u64);
            }
        }
        if distinct.last().is_some_and(|&last| last >= distinct.len() as u64) {
            for code in &mut codes {
                *code = of_page[*code as usize / PAGE] + u32::from(in_page[*code as usize]);
            }
        }
        (Self::unchecked(codes, distinct.len()), distinct)
    }

    /// The groups of [`from_keys`](Self::from_keys) in a single pass, if the keys ascend, as the
    /// strata and PSUs of most files do.
    pub fn from_ascending_keys<K: Ord>(keys: &[K]) -> Option<Self> {
        let (mut codes, mut count) = (Vec::with_capacity(keys.len()), 0);
        while let [key, rest @ ..] = &keys[codes.len()..] {
            let run = rest.iter().position(|next| next != key).unwrap_or(rest.len());
            if rest.get(run).is_some_and(|next| next < key) {
                return None;
            }
            codes.resize(codes.len() + run + 1, count);
            count += 1;
        }
        Some(Self::unchecked(codes, count as usize))
    }

    /// Takes codes that are dense already.
    ///
    /// # Errors
    /// [`Error::Code`] if one is `count` or more.
    pub fn from_codes(codes: Vec<u32>, count: usize) -> Result<Self, Error> {
        // The maximum vectorises; the search runs only to report a fault.
        if codes.iter().copied().max().is_some_and(|largest| largest as usize >= count)
            && let Some(row) = codes.iter().position(|&code| code as usize >= count)
        {
            return Err(Error::Code { row, code: codes[row], count });
        }
        Ok(Self::unchecked(codes, count))
    }

    /// All of `rows` rows in one group.
    pub fn single(rows: usize) -> Self {
        Self::unchecked(vec![0; rows], 1)
    }

    /// Each of `rows` rows in a group of its own.
    pub fn each_row(rows: usize) -> Self {
        Self::unchecked((0..rows as u32).collect(), rows)
    }

    fn unchecked(codes: Vec<u32>, count: usize) -> Self {
        Self { codes: Arc::new(codes), count, labels: None }
    }

    /// Names the groups, in code order, for printed results and errors.
    ///
    /// # Errors
    /// [`Error::Length`] unless there is one label per group.
    pub fn with_labels(self, labels: Vec<String>) -> Result<Self, Error> {
        check_length("labels", self.count, labels.len())?;
        Ok(Self { labels: Some(labels.into()), ..self })
    }

    /// The code of each row.
    pub fn codes(&self) -> &[u32] {
        &self.codes
    }

    /// The number of groups.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.codes.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.codes.is_empty()
    }

    /// The name of a group: its label, or else its code.
    pub fn label(&self, code: usize) -> String {
        let label = self.labels.as_ref().and_then(|labels| labels.get(code));
        label.cloned().unwrap_or_else(|| code.to_string())
    }

    /// The number of rows in each group.
    pub fn sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.count];
        for &code in self.codes() {
            sizes[code as usize] += 1;
        }
        sizes
    }

    /// The rows of each group.
    pub fn members(&self) -> Members {
        let mut starts = vec![0];
        for size in self.sizes() {
            starts.push(starts[starts.len() - 1] + size);
        }
        let mut next = starts.clone();
        let mut rows = vec![0; self.len()];
        for (row, &code) in self.codes().iter().enumerate() {
            rows[next[code as usize]] = row as u32;
            next[code as usize] += 1;
        }
        Members { starts, rows }
    }

    /// The combinations of these groups and `inner` that occur, ordered by the first and then the
    /// second, with the pair of codes behind each.
    ///
    /// # Errors
    /// [`Error::Length`] if the two have different numbers of rows.
    pub fn cross(&self, inner: &Self) -> Result<(Self, Vec<(u32, u32)>), Error> {
        check_length("rows", self.len(), inner.len())?;
        let width = inner.count as u64;
        let pairs = self.codes().iter().zip(inner.codes());
        let keys = pairs.map(|(&outer, &inner)| u64::from(outer) * width + u64::from(inner));
        let (groups, keys) = Self::from_bounded_keys(keys, self.count as u64 * width);
        Ok((groups, keys.iter().map(|key| ((key / width) as u32, (key % width) as u32)).collect()))
    }

    /// The groups of the given rows, in that order. Groups left without rows are removed.
    ///
    /// # Panics
    /// If a row is out of range.
    #[must_use]
    pub fn select(&self, rows: &[u32]) -> Self {
        let keys = rows.iter().map(|&row| u64::from(self.codes[row as usize]));
        let (groups, kept) = Self::from_bounded_keys(keys, self.count as u64);
        let labels = (self.labels.as_ref())
            .map(|labels| kept.iter().map(|&code| labels[code as usize].clone()).collect());
        Self { labels, ..groups }
    }
}

/// The rows of each group, in ascending order; see [`Groups::members`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Members {
    starts: Vec<usize>,
    rows: Vec<u32>,
}

impl Members {
    /// The number of groups.
    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The rows of one group.
    ///
    /// # Panics
    /// If there is no such group.
    pub fn of(&self, group: usize) -> &[u32] {
        &self.rows[self.starts[group]..self.starts[group + 1]]
    }

    /// The rows of each group in turn.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u32]> + Clone {
        self.starts.windows(2).map(|span| &self.rows[span[0]..span[1]])
    }

    /// All rows, group after group.
    pub fn rows(&self) -> &[u32] {
        &self.rows
    }
}

#[cfg(feature = "serde")]
mod wire {
    #[derive(serde::Serialize, serde::Deserialize)]
    pub(super) struct Groups {
        codes: Vec<u32>,
        count: usize,
        labels: Option<Vec<String>>,
    }

    impl From<super::Groups> for Groups {
        fn from(super::Groups { codes, count, labels }: super::Groups) -> Self {
            Self { codes: codes.to_vec(), count, labels: labels.map(|labels| labels.to_vec()) }
        }
    }

    impl TryFrom<Groups> for super::Groups {
        type Error = crate::Error;

        fn try_from(Groups { codes, count, labels }: Groups) -> Result<Self, Self::Error> {
            let groups = Self::from_codes(codes, count)?;
            match labels {
                Some(labels) => groups.with_labels(labels),
                None => Ok(groups),
            }
        }
    }
}
