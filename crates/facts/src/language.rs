//! The languages that symtrail knows, and how a file's name tells which it is.

macro_rules! languages {
    ($($variant:ident = $name:literal, $type_name:literal, [$($extension:literal),*];)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Language {
            $($variant,)*
        }

        impl Language {
            /// In order of declaration, so that `ALL[language as usize] == language`.
            pub const ALL: &[Language] = &[$(Language::$variant,)*];

            /// The name in `lang:` queries and in settings.
            pub fn name(self) -> &'static str {
                match self {
                    $(Language::$variant => $name,)*
                }
            }

            /// The name in `type:` queries, which is OpenGrok's where it has one.
            pub fn type_name(self) -> &'static str {
                match self {
                    $(Language::$variant => $type_name,)*
                }
            }

            pub fn extensions(self) -> &'static [&'static str] {
                match self {
                    $(Language::$variant => &[$($extension),*],)*
                }
            }
        }
    };
}

languages! {
    Plain = "plain", "plain", ["txt"];
    Binary = "file", "file", [];
    C = "c", "c", ["c", "h", "i", "l", "y", "lex", "yacc", "d", "x", "xs", "inc", "def"];
    Cxx = "cxx", "cxx", ["cpp", "hpp", "cc", "c++", "hh", "cxx", "hxx", "txx", "tcc", "h++", "inl", "ipp", "cppm", "ixx", "cu", "cuh", "hip"];
    ObjectiveC = "objc", "objc", ["m", "mm"];
    TableGen = "tablegen", "tablegen", ["td"];
    LlvmIr = "llvm", "llvm", ["ll"];
    Rust = "rust", "rust", ["rs"];
    Go = "go", "golang", ["go"];
    Java = "java", "java", ["java", "jav", "aidl"];
    Python = "python", "python", ["py", "pyi"];
    JavaScript = "javascript", "javascript", ["js", "jsx", "mjs", "cjs"];
    TypeScript = "typescript", "typescript", ["ts", "mts", "cts"];
}

impl Language {
    /// The language of a text file.
    pub fn detect(path: &str, _text: &str) -> Language {
        let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
        let has_it = |language: &Language| {
            language.extensions().iter().any(|known| known.eq_ignore_ascii_case(extension))
        };
        Language::ALL.iter().copied().find(has_it).unwrap_or(Language::Plain)
    }

    pub fn from_name(name: &str) -> Option<Language> {
        Language::ALL.iter().copied().find(|language| language.name().eq_ignore_ascii_case(name))
    }

    /// What joins the parts of a qualified name.
    pub fn separator(self) -> &'static str {
        match self {
            Language::C | Language::Cxx | Language::Rust | Language::TableGen => "::",
            _ => ".",
        }
    }
}
