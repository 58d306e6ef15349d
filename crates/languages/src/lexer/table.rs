//! The lexer's table: comments, strings, names and keywords of every language.
//!
//! A language with a grammar has a row too, for the files that the grammar gives up on.

use symtrail_facts::{Class, Language};

use super::syntax::OpeningRule::{AfterSpace, Column, OutsideWords};
use super::syntax::Reach::{Character, Line, Lines, Nesting};
use super::syntax::{Enclosure, Syntax, comment, inert, line_comment, prose, raw, string};

const SLASHES: Enclosure = line_comment("//");
const STARS: Enclosure = comment("/*", "*/");
const NESTING_STARS: Enclosure = STARS.reaching(Nesting);
const HASH: Enclosure = line_comment("#");
const SPACED_HASH: Enclosure = HASH.only(AfterSpace);
const DASHES: Enclosure = line_comment("--");
const DOUBLE: Enclosure = string("\"");
const LONG_DOUBLE: Enclosure = DOUBLE.reaching(Lines);
const RAW_DOUBLE: Enclosure = raw("\"", "\"").reaching(Line);
const SINGLE: Enclosure = string("'");
const RAW_SINGLE: Enclosure = raw("'", "'").reaching(Line);
const CHARACTER: Enclosure = SINGLE.reaching(Character);
const TRIPLE: Enclosure = raw("\"\"\"", "\"\"\"");

const C_LIKE: &[Enclosure] = &[SLASHES, STARS, TRIPLE, DOUBLE, CHARACTER];
const NESTING_C_LIKE: &[Enclosure] = &[SLASHES, NESTING_STARS, TRIPLE, DOUBLE, CHARACTER];

const FORTRAN_KEYWORDS: &str = "allocatable allocate call case character class close common
    complex contains continue cycle data deallocate dimension do double else elseif end enddo endif
    exit external format function goto if implicit in inout integer intent interface logical module
    none only open optional out parameter pointer precision print private procedure program public
    pure read real recursive result return save select stop subroutine then type use where while
    write";

/// None for prose, for what is not text, and for languages with a lexer of their own.
pub const fn syntax(language: Language) -> Option<Syntax> {
    use Language::*;
    Some(match language {
        Plain | Uuencode | C | Cxx | TableGen | LlvmIr => return None,
        Binary | Elf | JavaClass | Jar | Zip | Tar | Gzip | Bzip2 => return None,

        Rust => Syntax::code(
            const { &[SLASHES, NESTING_STARS, raw("r#\"", "\"#"), raw("r\"", "\""), LONG_DOUBLE, CHARACTER] },
            "as async await break const continue crate dyn else enum extern false fn for if impl in
            let loop match mod move mut pub ref return self Self static struct super trait true type
            unsafe use where while",
        ),
        Go => Syntax::code(
            const { &[SLASHES, STARS, DOUBLE, raw("`", "`"), CHARACTER] },
            "break case chan const continue default defer else fallthrough false for func go goto if
            import interface iota map nil package range return select struct switch true type var",
        ),
        Java => Syntax::code(
            C_LIKE,
            "abstract assert boolean break byte case catch char class continue default do double
            else enum extends false final finally float for if implements import instanceof int
            interface long native new null package private protected public return short static
            super switch synchronized this throw throws transient true try var void volatile while",
        ),
        Kotlin => Syntax::code(
            NESTING_C_LIKE,
            "as break catch class continue do else false finally for fun if import in interface is
            null object override package private return super this throw true try typealias val var
            when while",
        ),
        Scala => Syntax::code(
            NESTING_C_LIKE,
            "abstract case catch class def do else enum extends false final finally for given if
            implicit import lazy match new null object override package private protected return
            sealed super then this throw trait true try type val var while with yield",
        ),
        CSharp => Syntax::code(
            const { &[SLASHES, STARS, TRIPLE, raw("@\"", "\""), DOUBLE, CHARACTER] },
            "abstract as base bool break byte case catch char class const continue decimal default
            delegate do double else enum event false finally float for foreach goto if in int
            interface internal is lock long namespace new null object operator out override params
            private protected public readonly ref return sbyte sealed short static string struct
            switch this throw true try typeof uint ulong ushort using var virtual void while",
        ),
        Swift => Syntax::code(
            NESTING_C_LIKE,
            "as break case catch class continue default defer deinit do else enum extension false
            for func guard if import in init inout internal is let nil private protocol public
            repeat return self static struct subscript super switch throw throws true try typealias
            var where while",
        ),
        ObjectiveC => Syntax {
            preprocessed: true,
            sigils: &[(b'@', Class::Keyword)],
            ..Syntax::code(
                C_LIKE,
                "break case char const continue default do double else enum extern float for goto id
                if inline int long nil return self short signed sizeof static struct super switch
                typedef union unsigned void volatile while NO NULL YES",
            )
        },
        Python => Syntax::code(
            const { &[HASH, TRIPLE.escaping(b'\\'), raw("'''", "'''").escaping(b'\\'), DOUBLE, SINGLE] },
            "False None True and as assert async await break class continue def del elif else except
            finally for from global if import in is lambda nonlocal not or pass raise return try
            while with yield",
        ),
        JavaScript | TypeScript | Tsx | Vue | Svelte => Syntax {
            starts: "$",
            continues: "$",
            ..Syntax::code(
                const { &[SLASHES, STARS, DOUBLE, SINGLE, string("`").reaching(Lines).interpolating()] },
                "async await break case catch class const continue debugger default delete do else
                enum export extends false finally for function if implements import in instanceof
                interface let new null return static super switch this throw true try typeof
                undefined var void while yield",
            )
        },
        Ruby => Syntax::code(
            const { &[HASH, comment("=begin", "\n=end").only(Column(0)), DOUBLE, SINGLE] },
            "alias and begin break case class def do else elsif end ensure false for if in module
            next nil not or redo rescue retry return self super then true unless until when while
            yield",
        ),
        Php => Syntax::code(
            const { &[SLASHES, STARS, SPACED_HASH, DOUBLE, SINGLE] },
            "abstract array as bool break case catch class const continue default do echo else elseif
            extends false final finally float fn for foreach function global if implements
            instanceof int interface namespace new null parent php private protected public return
            self static string switch throw trait true try use void while",
        )
        .any_case(),
        Perl => Syntax::code(
            const { &[SPACED_HASH, comment("=", "\n=cut").only(Column(0)), DOUBLE, SINGLE.only(OutsideWords)] },
            "and cmp do else elsif eq eval for foreach ge gt if last le local lt my ne next no not or
            our package redo require return sub unless until use while",
        ),
        Lua => Syntax::code(
            const { &[comment("--[[", "]]"), DASHES, raw("[[", "]]"), DOUBLE, SINGLE] },
            "and break do else elseif end false for function goto if in local nil not or repeat
            return then true until while",
        ),
        Shell | Conf => Syntax::data(
            const { &[SPACED_HASH, DOUBLE.interpolating(), RAW_SINGLE.only(OutsideWords)] },
            "case do done elif else endif esac fi for foreach function if in select then until while",
        ),

        Assembly => Syntax {
            starts: ".",
            joins: ".$",
            preprocessed: true,
            sigils: &[(b'%', Class::Keyword)],
            // Each assembler has its own comment mark, and most are operators in another.
            ..Syntax::data(
                const {
                    &[
                        SLASHES,
                        STARS,
                        HASH.only(Column(0)),
                        line_comment("# ").only(AfterSpace),
                        line_comment("@ ").only(AfterSpace),
                        line_comment(";").only(AfterSpace),
                        DOUBLE,
                        CHARACTER,
                    ]
                },
                "",
            )
        },
        Make => Syntax::data(
            const { &[inert("\\#"), inert("$#"), HASH] },
            "define else endef endif export ifdef ifeq ifndef ifneq include override sinclude
            undefine unexport vpath",
        )
        .joining("-."),
        CMake => Syntax {
            calls: true,
            ..Syntax::data(
                const { &[inert("\\\""), comment("#[[", "]]"), comment("#[=[", "]=]"), HASH, raw("[[", "]]"), raw("[=[", "]=]"), LONG_DOUBLE.interpolating()] },
                "",
            )
            .joining("-.")
        },
        Kconfig => Syntax {
            starts: "0123456789",
            ..Syntax::data(
                const { &[HASH, DOUBLE, SINGLE] },
                "bool choice comment config def_bool def_tristate default depends endchoice endif
                endmenu help hex if imply int m mainmenu menu menuconfig modules n on option optional
                orsource osource prompt range rsource select source string tristate visible y",
            )
        },
        DeviceTree => Syntax {
            starts: "#",
            capitals_are_macros: true,
            preprocessed: true,
            sigils: &[(b'@', Class::Number), (b'/', Class::Directive)],
            ..Syntax::data(&[SLASHES, STARS, DOUBLE], "").joining("-,.+")
        },
        Protobuf => Syntax::data(
            &[SLASHES, STARS, DOUBLE, SINGLE],
            "bool bytes double false fixed32 fixed64 float int32 int64 sfixed32 sfixed64 sint32 sint64
            string true uint32 uint64",
        ),

        Ada => Syntax::code(
            &[DASHES, RAW_DOUBLE, CHARACTER],
            "abort abs abstract accept access aliased all and array at begin body case constant
            declare delay delta digits do else elsif end entry exception exit for function generic
            goto if in interface is limited loop mod new not null of or others out overriding package
            pragma private procedure protected raise range record rem renames return reverse select
            separate subtype tagged task terminate then type until use when while with xor",
        )
        .any_case(),
        Awk => Syntax::code(
            &[HASH, DOUBLE],
            "BEGIN END break continue delete do else exit for function getline if in next print
            printf return while",
        ),
        Clojure => Syntax::data(
            const { &[inert("\\\""), inert("\\;"), line_comment(";"), LONG_DOUBLE] },
            "catch cond def defmacro defmethod defmulti defn defn- defprotocol defrecord deftype do
            false finally fn if let loop nil ns quote recur throw true try when",
        )
        .continuing("-?!*+<>="),
        Cobol => Syntax::data(
            const { &[line_comment("*>"), line_comment("*").only(Column(6)), line_comment("/").only(Column(6)), RAW_DOUBLE, RAW_SINGLE] },
            "accept add and by call close compute copy data display divide division else end end-if
            end-evaluate end-perform environment evaluate exit fd file from giving go identification
            if into is linkage move multiply not occurs of open or perform pic picture procedure
            program-id read redefines run section select set stop subtract then thru to until using
            value varying when working-storage write",
        )
        .any_case()
        .joining("-"),
        Css => Syntax {
            sigils: &[(b'@', Class::Directive)],
            ..Syntax::data(&[STARS, DOUBLE, SINGLE], "important").joining("-")
        },
        Eiffel => Syntax::code(
            const { &[DASHES, raw("\"[\n", "]\""), DOUBLE.escaping(b'%'), CHARACTER] },
            "across agent alias and as attached check class create current debug deferred do else
            elseif end ensure expanded export external false feature from frozen if implies inherit
            inspect invariant is like local loop not note old once or precursor redefine rename
            require rescue result retry select then true undefine until variant void when xor",
        )
        .any_case(),
        Erlang => Syntax::code(
            const { &[inert("$\""), inert("$%"), inert("$'"), line_comment("%"), LONG_DOUBLE, SINGLE] },
            "after and andalso band begin bnot bor bsl bsr bxor case catch div end fun if not of or
            orelse receive rem try when xor",
        )
        .continuing("@"),
        Fortran => Syntax {
            preprocessed: true,
            ..Syntax::code(const { &[line_comment("!"), RAW_DOUBLE, RAW_SINGLE] }, FORTRAN_KEYWORDS)
                .any_case()
        },
        FixedFortran => Syntax {
            preprocessed: true,
            ..Syntax::code(
                const {
                    &[
                        line_comment("!"),
                        line_comment("C").only(Column(0)),
                        line_comment("c").only(Column(0)),
                        line_comment("*").only(Column(0)),
                        RAW_DOUBLE,
                        RAW_SINGLE,
                    ]
                },
                FORTRAN_KEYWORDS,
            )
            .any_case()
        },
        Haskell => Syntax::data(
            const { &[comment("{-", "-}").reaching(Nesting), DASHES, DOUBLE, CHARACTER] },
            "case class data default deriving do else forall foreign if import in infix infixl infixr
            instance let module newtype of qualified then type where",
        )
        .continuing("'"),
        Hcl | Terraform => Syntax::code(
            const { &[HASH, SLASHES, STARS, DOUBLE.interpolating()] },
            "data else endfor endif false for if in locals module null output provider resource
            terraform true variable",
        )
        .joining("-"),
        Json => Syntax::data(&[DOUBLE, SLASHES, STARS], "false null true"),
        LinkerScript => Syntax {
            preprocessed: true,
            ..Syntax::data(
                &[STARS, DOUBLE],
                "ALIGN ASSERT AT ENTRY INCLUDE KEEP MEMORY OUTPUT_ARCH OUTPUT_FORMAT PHDRS PROVIDE
                SECTIONS VERSION",
            )
        },
        Lisp => Syntax::data(
            const { &[inert("\\\""), inert("\\;"), comment("#|", "|#").reaching(Nesting), line_comment(";"), LONG_DOUBLE] },
            "and cond defclass defconst defcustom defgeneric define defmacro defmethod defparameter
            defstruct defun defvar if lambda let let* nil or progn quote setf setq unless when",
        )
        .any_case()
        .continuing("-?!*+<>=/"),
        OCaml => Syntax::data(
            const { &[comment("(*", "*)").reaching(Nesting), raw("{|", "|}"), LONG_DOUBLE, CHARACTER] },
            "and as assert begin class do done downto else end exception external false for fun
            function functor if in include inherit lazy let match method module mutable new object of
            open or private rec sig struct then to true try type val virtual when while with",
        )
        .continuing("'"),
        Pascal => Syntax::code(
            const { &[comment("{", "}"), comment("(*", "*)"), SLASHES, RAW_SINGLE] },
            "and array begin case class const constructor destructor div do downto else end except
            file finally for function goto if implementation in inherited interface label mod nil not
            object of or packed procedure program property record repeat set then to try type unit
            until uses var while with",
        )
        .any_case(),
        PowerShell => Syntax::code(
            const { &[comment("<#", "#>"), SPACED_HASH, raw("@\"", "\n\"@"), raw("@'", "\n'@"), LONG_DOUBLE.escaping(b'`').interpolating(), raw("'", "'")] },
            "begin break catch class continue do else elseif end enum exit filter finally for foreach
            function if in param process return switch throw trap try until using while",
        )
        .any_case()
        .joining("-"),
        R => Syntax::code(
            const { &[HASH, LONG_DOUBLE, SINGLE.reaching(Lines)] },
            "FALSE Inf NA NULL NaN TRUE break else for function if in next repeat while",
        )
        .joining("."),
        Sql | PlSql => Syntax::code(
            const { &[DASHES, STARS, raw("'", "'")] },
            "add all alter and as asc begin between body by case check column commit constraint create
            cursor declare default delete desc distinct drop else elsif end exception exists for
            foreign from function grant group having if in index inner insert into is join key left
            like limit loop not null on or order outer package primary procedure references replace
            return returns right rollback select set table then trigger union unique update values
            view when where while with",
        )
        .any_case()
        .joining("$#"),
        Tcl => Syntax::data(
            const { &[SPACED_HASH, DOUBLE.interpolating()] },
            "break catch continue else elseif expr for foreach global if namespace package proc
            return set switch then upvar variable while",
        ),
        Toml => Syntax::data(const { &[HASH, TRIPLE, raw("'''", "'''"), DOUBLE, RAW_SINGLE] }, "false true")
            .joining("-"),
        Troff | Mandoc => Syntax {
            sigils: &[(b'.', Class::Directive)],
            ..Syntax::data(const { &[line_comment(".\\\""), line_comment("'\\\""), line_comment("\\\"")] }, "")
        },
        Verilog => Syntax {
            sigils: &[(b'\'', Class::Number), (b'$', Class::Keyword)],
            ..Syntax::code(
                &[SLASHES, STARS, DOUBLE],
                "always always_comb always_ff and assign begin bit case casex casez class default
                define else end endcase endclass endfunction endgenerate endif endinterface endmodule
                endpackage endtask enum for function generate genvar if ifdef ifndef import include
                initial inout input int integer interface localparam logic module negedge not or
                output package parameter posedge reg return signed struct task typedef while wire",
            )
        },
        VisualBasic => Syntax::code(
            const { &[line_comment("'"), line_comment("REM ").only(AfterSpace), line_comment("Rem ").only(AfterSpace), RAW_DOUBLE] },
            "and as boolean byref byval call case catch class const dim do double each else elseif end
            enum exit false finally for function get if imports in inherits integer is long loop me
            module namespace new next not nothing or private property public return select set shared
            string sub then to true try until wend while with",
        )
        .any_case(),
        Xml => Syntax::data(
            const {
                &[
                    comment("<!--", "-->"),
                    raw("<![CDATA[", "]]>"),
                    // The text between two tags.
                    prose(">", "<"),
                    raw("\"", "\""),
                    RAW_SINGLE,
                ]
            },
            "",
        )
        .joining("-."),
        Yaml => Syntax::data(const { &[SPACED_HASH, DOUBLE.only(OutsideWords), RAW_SINGLE.only(OutsideWords)] }, "false null true").joining("-"),
    })
}
