//! What several examples share.

pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// The command line's words. More than `N` end the program with its usage.
pub struct Arguments<const N: usize> {
    usage: &'static str,
    pub words: [Option<String>; N],
}

impl<const N: usize> Arguments<N> {
    pub fn parse(usage: &'static str) -> Self {
        let mut given = std::env::args().skip(1);
        let all = Self { usage, words: std::array::from_fn(|_| given.next()) };
        if all.words.iter().flatten().any(|word| word == "--help" || word == "-h") {
            println!("usage: {usage}");
            std::process::exit(0);
        }
        if let Some(extra) = given.next() {
            all.refuse(&extra, "is one argument too many");
        }
        all
    }

    /// A count such as `1000`, `1_000` or `1,000`. The kernels index with 32 bits.
    pub fn size(&self, index: usize, default: usize) -> usize {
        let Some(word) = &self.words[index] else { return default };
        match word.trim().replace(['_', ','], "").parse::<u32>() {
            Ok(size @ 1..) => size as usize,
            _ => self.refuse(word, &format!("is not a number from 1 to {}", u32::MAX)),
        }
    }

    fn refuse(&self, word: &str, problem: &str) -> ! {
        eprintln!("{word:?} {problem}\nusage: {}", self.usage);
        std::process::exit(2)
    }
}
