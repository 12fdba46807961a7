//! Many byte strings in one buffer, laid out as they cross the component boundary.

/// A list of byte strings that holds less than 4 GiB in all.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Blobs {
    data: Vec<u8>,
    ends: Vec<u32>,
}

impl Blobs {
    /// An empty list with room for `items` strings of `bytes` in all.
    pub fn with_capacity(items: usize, bytes: usize) -> Self {
        Self { data: Vec::with_capacity(bytes), ends: Vec::with_capacity(items) }
    }

    /// Takes untrusted parts. `None` if the ends do not cut up exactly the data.
    pub fn from_parts(data: Vec<u8>, ends: Vec<u32>) -> Option<Self> {
        let covered = ends.last().map_or(0, |&end| end as usize);
        (ends.is_sorted() && covered == data.len()).then_some(Self { data, ends })
    }

    /// The buffer and the end of each string in it.
    pub fn into_parts(self) -> (Vec<u8>, Vec<u32>) {
        (self.data, self.ends)
    }

    /// All strings, back to back.
    pub fn data(&self) -> &[u8] {
        &self.data
    }

    /// The end of each string in [`Self::data`].
    pub fn ends(&self) -> &[u32] {
        &self.ends
    }

    /// The number of strings.
    #[inline]
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there is no string.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// String number `index`, which must exist.
    #[inline]
    pub fn get(&self, index: usize) -> &[u8] {
        let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.data[start as usize..self.ends[index] as usize]
    }

    /// The strings, in order.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        (0..self.len()).map(|index| self.get(index))
    }

    /// Adds a string.
    #[inline]
    pub fn push(&mut self, item: &[u8]) {
        self.data.extend_from_slice(item);
        self.ends.push(self.data.len() as u32);
    }

    /// Removes all strings and keeps the memory.
    pub fn clear(&mut self) {
        self.data.clear();
        self.ends.clear();
    }
}

impl<T: AsRef<[u8]>> FromIterator<T> for Blobs {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut blobs = Self::default();
        for item in items {
            blobs.push(item.as_ref());
        }
        blobs
    }
}
