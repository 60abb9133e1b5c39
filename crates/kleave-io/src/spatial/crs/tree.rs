//! The well-known text of a coordinate system as a tree: `KEYWORD["name", 1, CHILD[…]]`.

/// Real definitions nest about eight deep.
const MOST_DEPTH: usize = 32;

pub(super) struct Node {
    /// In capitals.
    pub keyword: String,
    /// Its quoted texts, numbers and bare words.
    values: Vec<String>,
    pub children: Vec<Node>,
}

impl Node {
    /// The first tree in the text. ArcGIS puts a vertical system after it.
    pub fn parse(text: &str) -> Option<Self> {
        let (mut open, mut word, mut is_quoted) = (Vec::<Self>::new(), String::new(), false);
        for character in text.chars() {
            match character {
                '"' => is_quoted = !is_quoted,
                _ if is_quoted => word.push(character),
                '[' | '(' if open.len() == MOST_DEPTH => return None,
                '[' | '(' => {
                    let keyword = std::mem::take(&mut word).to_uppercase();
                    open.push(Self { keyword, values: Vec::new(), children: Vec::new() });
                }
                ',' => open.last_mut()?.values.push(std::mem::take(&mut word)),
                ']' | ')' => {
                    let mut node = open.pop()?;
                    node.values.push(std::mem::take(&mut word));
                    match open.last_mut() {
                        Some(parent) => parent.children.push(node),
                        None => return Some(node),
                    }
                }
                _ => word.extend((!character.is_whitespace()).then_some(character)),
            }
        }
        None
    }

    pub fn name(&self) -> &str {
        &self.values[0]
    }

    pub fn value(&self, at: usize) -> Option<&str> {
        self.values.get(at).map(String::as_str)
    }

    pub fn number(&self, at: usize) -> Option<f64> {
        self.value(at)?.parse().ok()
    }

    /// The first child with any of these keywords.
    pub fn child(&self, keywords: &[&str]) -> Option<&Self> {
        self.children.iter().find(|child| keywords.contains(&child.keyword.as_str()))
    }
}
