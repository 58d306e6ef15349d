//! The languages that symtrail knows, and how a file's name or first bytes tell which it is.
//!
//! An index stores a language as its position in the table, so new rows go at the end.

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

            fn with_extension(lower_case: &str) -> Option<Language> {
                match lower_case {
                    $($($extension => Some(Language::$variant),)*)*
                    _ => None,
                }
            }
        }
    };
}

languages! {
    Plain = "plain", "plain", ["txt", "md", "markdown", "rst", "adoc"];
    Binary = "file", "file", [];
    C = "c", "c", ["c", "h", "i", "l", "y", "lex", "yacc", "d", "x", "xs", "inc", "def", "cl"];
    Cxx = "cxx", "cxx", ["cpp", "hpp", "cc", "c++", "hh", "cxx", "hxx", "txx", "tcc", "h++", "inl", "ipp", "cppm", "ixx", "cu", "cuh", "hip"];
    ObjectiveC = "objc", "objc", ["m", "mm"];
    TableGen = "tablegen", "tablegen", ["td"];
    LlvmIr = "llvm", "llvm", ["ll"];
    Rust = "rust", "rust", ["rs"];
    Go = "go", "golang", ["go"];
    Java = "java", "java", ["java", "jav", "aidl"];
    Python = "python", "python", ["py", "pyi", "pyw", "bzl", "bazel"];
    JavaScript = "javascript", "javascript", ["js", "jsx", "mjs", "cjs"];
    TypeScript = "typescript", "typescript", ["ts", "mts", "cts"];
    Tsx = "tsx", "typescript", ["tsx"];
    Kotlin = "kotlin", "kotlin", ["kt", "kts"];
    Scala = "scala", "scala", ["scala", "sbt"];
    CSharp = "csharp", "csharp", ["cs"];
    Swift = "swift", "swift", ["swift"];
    Ruby = "ruby", "ruby", ["rb", "ruby", "rake", "gemspec"];
    Php = "php", "php", ["php", "php3", "php4", "phps", "phtml"];
    Perl = "perl", "perl", ["pl", "plx", "perl", "pm", "ph"];
    Lua = "lua", "lua", ["lua"];
    Shell = "sh", "sh", ["sh", "ksh", "kshlib", "bash", "zsh"];

    Assembly = "asm", "asm", ["asm", "s"];
    Make = "make", "sh", ["mk", "gmk", "mak"];
    CMake = "cmake", "cmake", ["cmake"];
    Kconfig = "kconfig", "kconfig", ["kconfig"];
    DeviceTree = "devicetree", "devicetree", ["dts", "dtsi", "dtso"];
    Protobuf = "protobuf", "protobuf", ["proto"];

    Ada = "ada", "ada", ["ada", "adb", "ads"];
    Awk = "awk", "sh", ["awk"];
    Clojure = "clojure", "clojure", ["clj", "cljs", "cljx", "cljc"];
    Cobol = "cobol", "cobol", ["cob", "cbl", "cpy"];
    Conf = "conf", "sh", ["conf", "csh", "com", "spec", "p5", "flg", "xcl"];
    Css = "css", "plain", ["css", "scss"];
    Eiffel = "eiffel", "eiffel", ["e"];
    Erlang = "erlang", "erlang", ["erl", "hrl", "escript"];
    Fortran = "fortran", "fortran", ["f90", "f95", "f03", "f08", "f15"];
    FixedFortran = "fortran77", "fortran", ["f", "f77", "for"];
    Haskell = "haskell", "haskell", ["hs", "hsc"];
    Hcl = "hcl", "hcl", ["hcl"];
    Json = "json", "json", ["json"];
    LinkerScript = "ldscript", "plain", ["ld", "lds"];
    Lisp = "lisp", "lisp", ["lisp", "lsp", "el", "scm"];
    Mandoc = "mandoc", "mandoc", [];
    OCaml = "ocaml", "ocaml", ["ml", "mli"];
    Pascal = "pascal", "pascal", ["pas"];
    PlSql = "plsql", "plsql", ["pls", "pks", "pld", "plb", "pkb", "pck"];
    PowerShell = "powershell", "powershell", ["ps1", "psm1"];
    R = "r", "r", ["r", "rdata", "rda", "rds"];
    Sql = "sql", "sql", ["sql"];
    Tcl = "tcl", "tcl", ["tcl", "tm", "tk", "wish", "exp", "tclx", "itcl", "itk"];
    Terraform = "terraform", "terraform", ["tf", "tfvars"];
    Toml = "toml", "plain", ["toml"];
    Troff = "troff", "troff", [];
    Uuencode = "uuencode", "uuencode", ["uu", "uue", "base64"];
    Verilog = "verilog", "verilog", ["v", "vh", "sv", "svh"];
    VisualBasic = "vb", "vb", ["vb", "cls", "ctl", "bas", "frm", "vbs"];
    Xml = "xml", "xml", ["xml", "html", "htm", "xhtml", "xsd", "xsl", "xaml", "aspx", "ascx", "asax", "master"];
    Yaml = "yaml", "yaml", ["yaml", "yml"];

    Elf = "elf", "elf", [];
    JavaClass = "javaclass", "javaclass", [];
    Jar = "jar", "jar", [];
    Zip = "zip", "zip", [];
    Tar = "tar", "tar", [];
    Gzip = "gzip", "gzip", [];
    Bzip2 = "bzip2", "bzip2", [];

    Vue = "vue", "vue", ["vue"];
    Svelte = "svelte", "svelte", ["svelte"];
}

impl Language {
    /// The language of a text file: by its name in any letter case, else by how it starts.
    pub fn detect(path: &str, text: &str) -> Language {
        let name = path.rsplit('/').next().unwrap_or(path).to_ascii_lowercase();
        match Language::of_name(&name) {
            Some(Language::C) if name.ends_with(".h") && declares_objective_c(text) => {
                Language::ObjectiveC
            }
            // Qt's translations share the extension.
            Some(Language::TypeScript) if text.starts_with("<?xml") => Language::Xml,
            Some(language) => language,
            None => Language::of_start(text).unwrap_or(Language::Plain),
        }
    }

    /// The type of a file that is not text.
    pub fn detect_binary(path: &str, bytes: &[u8]) -> Language {
        let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
        let is = |known: &str| extension.eq_ignore_ascii_case(known);
        match bytes {
            [0x7f, b'E', b'L', b'F', ..] => Language::Elf,
            [0xca, 0xfe, 0xba, 0xbe, ..] if is("class") => Language::JavaClass,
            [b'P', b'K', 3, 4, ..] if is("jar") || is("war") || is("ear") => Language::Jar,
            [b'P', b'K', 3, 4, ..] => Language::Zip,
            [0x1f, 0x8b, 8, ..] => Language::Gzip,
            [b'B', b'Z', b'h', b'1'..=b'9', b'1', b'A', b'Y', ..] => Language::Bzip2,
            _ if matches!(bytes.get(257..263), Some(b"ustar\0" | b"ustar ")) => Language::Tar,
            _ => Language::Binary,
        }
    }

    pub fn from_name(name: &str) -> Option<Language> {
        Language::ALL.iter().copied().find(|language| language.name().eq_ignore_ascii_case(name))
    }

    /// Whether its code is JavaScript or TypeScript, which can import each other.
    pub fn is_ecmascript(self) -> bool {
        use Language::*;
        matches!(self, JavaScript | TypeScript | Tsx | Vue | Svelte)
    }

    /// What joins the parts of a qualified name.
    pub fn separator(self) -> &'static str {
        use Language::*;
        match self {
            C | Cxx | Rust | TableGen | Perl | Php | Ruby => "::",
            _ => ".",
        }
    }

    fn of_name(name: &str) -> Option<Language> {
        // `config.h.in` is a template of `config.h`.
        let name = name.strip_suffix(".in").unwrap_or(name);
        if name == "cmakelists.txt" {
            return Some(Language::CMake);
        }
        let by_extension = name.rsplit_once('.').and_then(|(_, it)| Language::with_extension(it));
        // The rest of `Makefile.inc` or `Kconfig.cpu` is a topic; that of `kconfig.h` is a type.
        let is_topic = by_extension.is_none() || name.ends_with(".inc") || name.ends_with(".def");
        match name.split(['.', '-']).next()? {
            "makefile" | "gnumakefile" | "kbuild" if is_topic => Some(Language::Make),
            "kconfig" if is_topic => Some(Language::Kconfig),
            "rakefile" | "gemfile" if is_topic => Some(Language::Ruby),
            _ => by_extension,
        }
    }

    fn of_start(text: &str) -> Option<Language> {
        let mut lines = text.lines().map(str::trim_end).filter(|line| !line.is_empty());
        let first = lines.next()?;
        if let Some(command) = first.strip_prefix("#!") {
            return Some(Language::of_interpreter(command));
        }
        let starts = |prefix: &str| {
            first.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
        };
        if starts("<?php") {
            Some(Language::Php)
        } else if starts("<?xml") || starts("<!doctype ") || starts("<html") {
            Some(Language::Xml)
        } else if starts("begin 644 ") || starts("begin-base64 ") {
            Some(Language::Uuencode)
        } else if [".\\\"", "'\\\"", ".TH ", ".Dd", ".so "].into_iter().any(starts) {
            let is_mandoc = text.lines().take(100).any(|line| line.starts_with(".Dd"));
            Some(if is_mandoc { Language::Mandoc } else { Language::Troff })
        } else if first.starts_with("//") && first.contains("-*- C++ -*-") {
            // The headers of C++ standard libraries have no extension.
            Some(Language::Cxx)
        } else {
            None
        }
    }

    fn of_interpreter(command: &str) -> Language {
        let program = command
            .split_whitespace()
            .map(|word| word.rsplit('/').next().unwrap_or(word))
            .find(|word| *word != "env" && !word.starts_with('-') && !word.contains('='))
            .unwrap_or_default()
            .to_ascii_lowercase();
        match program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
            "sh" | "bash" | "dash" | "ash" | "ksh" | "mksh" | "zsh" => Language::Shell,
            "python" | "pypy" => Language::Python,
            "perl" => Language::Perl,
            "ruby" => Language::Ruby,
            "node" | "nodejs" => Language::JavaScript,
            "deno" | "ts-node" => Language::TypeScript,
            "php" => Language::Php,
            "lua" | "luajit" => Language::Lua,
            "make" | "gmake" => Language::Make,
            "awk" | "gawk" | "mawk" | "nawk" => Language::Awk,
            "tclsh" | "wish" | "expect" => Language::Tcl,
            "escript" => Language::Erlang,
            "rscript" => Language::R,
            "pwsh" => Language::PowerShell,
            "swift" => Language::Swift,
            "scala" => Language::Scala,
            _ => Language::Conf,
        }
    }
}

fn declares_objective_c(text: &str) -> bool {
    memchr::memchr_iter(b'@', text.as_bytes()).any(|at| {
        (at == 0 || text.as_bytes()[at - 1] == b'\n')
            && (text[at..].starts_with("@interface ") || text[at..].starts_with("@protocol "))
    })
}

#[cfg(test)]
mod tests {
    use super::Language::{self, *};

    #[test]
    fn a_name_or_a_first_line_tells_the_language() {
        for (path, text, expected) in [
            ("src/MAIN.RS", "", Rust),
            ("v1.c/README", "", Plain),
            ("arch/entry.S", "", Assembly),
            ("CMakeLists.txt", "", CMake),
            ("scripts/Makefile.build", "", Make),
            ("lib/Makefile.inc", "", Make),
            ("lib/Kconfig.debug", "", Kconfig),
            ("include/kconfig.h", "", C),
            ("doc/kbuild.rst", "", Plain),
            ("config.h.in", "", C),
            ("View.h", "@interface View\n@end\n", ObjectiveC),
            ("view.h", "/* @interface View */\n", C),
            ("de.ts", "<?xml version=\"1.0\"?>", Xml),
            ("run", "#!/usr/bin/env -S LANG=C python3.11 -u\n", Python),
            ("run", "#! /bin/sh\n", Shell),
            ("run", "#!/usr/bin/sed -f\n", Conf),
            ("ls.1", ".\\\" A manual\n.Dd May 1\n", Mandoc),
            ("ls.1", ".TH LS 1\n", Troff),
            ("include/vector", "// -*- C++ -*-\n", Cxx),
        ] {
            assert_eq!(Language::detect(path, text), expected, "{path}");
        }
    }

    #[test]
    fn every_name_leads_back_to_its_language() {
        assert!(Language::ALL.len() < 255);
        for &language in Language::ALL {
            assert_eq!(Language::from_name(language.name()), Some(language));
        }
    }
}
