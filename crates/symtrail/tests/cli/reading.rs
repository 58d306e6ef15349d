//! Expansions, types, build conditions and backtraces.

use crate::project::Project;

const MACROS: &str = r#"
//= include/util.h
#ifndef UTIL_H
#define UTIL_H
#ifdef CONFIG_WIDE
#define LIMIT 64
#else
#define LIMIT 8
#endif
#define QUOTE(x) #x
#define TEXT(x) QUOTE(x)
#define SAY(format, ...) do { say(format, ##__VA_ARGS__); } while (0)
#define SELF SELF + 1
#endif
//= other.h
#define LIMIT 99
//= use.c
#include <util.h>
const char *a = QUOTE( a  +"b\n" ), *b = TEXT(LIMIT);
void f(void) { SAY("%d", __LINE__); SAY("none"); SELF; plain(); }
#undef LIMIT
#if 0
#define LIMIT 1
int c = LIMIT;
#endif
"#;

#[test]
fn a_use_expands_as_a_compiler_would_expand_it() {
    let project = Project::with(MACROS);
    let expanded = |arguments: &str| {
        project.fields(&format!("expand use.c:{arguments}"), "expansion certain").concat()
    };
    assert_eq!(expanded("2:17"), r#""a +\"b\\n\"" true"#);
    assert_eq!(expanded("2:44"), r#""64" false"#);
    assert_eq!(expanded("2:44 --define OTHER"), r#""8" true"#);
    assert_eq!(expanded("3:16"), r#"do { say ( "%d" , 3 ) ; } while ( 0 ) true"#);
    assert_eq!(expanded("3:37"), r#"do { say ( "none" ) ; } while ( 0 ) true"#);
    assert_eq!(expanded("3:50"), "SELF + 1 true");
    assert_eq!(expanded("7:9"), "1 true");
    project.run("expand use.c:3:37").prints(&["do {", "    say(\"none\");", "} while (0)"]);
    assert_eq!(
        project.fields("expand use.c:2:44 --steps", "steps/0/formatted steps/1/replaced"),
        ["QUOTE(LIMIT) LIMIT"]
    );
    project.run("expand use.c:3:56").fails_with("no macro plain is in force there");
}

#[test]
fn a_macro_that_grows_without_end_is_refused() {
    let doubling: String = (1..40).map(|it| format!("#define M{it} M{0} M{0}\n", it - 1)).collect();
    Project::with(&format!("//= a.c\n{doubling}int f(void) {{ M39; }}\n"))
        .run("expand a.c:40:15")
        .fails_with("expands to over");
}

#[test]
fn a_name_has_the_type_that_was_deduced_or_written() {
    let project = Project::with(
        "//= a.cpp\nnamespace shop { template <class T> struct Box { T item; }; struct Cart {}; typedef long Cents;\n\
         Box<Cart *> open(); Cents prices[3]; }\n\
         void f(const shop::Cart &cart) { auto box = shop::open(); auto &item = box.item; auto lost = g(); }\n",
    );
    let type_at = |target: &str| project.fields(&format!("describe {target}"), "type").concat();
    assert_eq!(type_at("a.cpp:3:26"), "const shop::Cart &");
    assert_eq!(type_at("a.cpp:3:39"), "shop::Box<shop::Cart *>");
    assert_eq!(type_at("a.cpp:3:65"), "shop::Cart *&");
    assert_eq!(type_at("a.cpp:3:76"), "shop::Cart *");
    assert_eq!(type_at("a.cpp:3:87"), "-");
    assert_eq!(type_at("prices"), "Cents []");
}

const KERNEL: &str = "
//= Kconfig
config BLOCK
\tbool
if BLOCK
config NOTEFS
\ttristate
\tdepends on !TINY
\thelp
\t  It depends on NOTHING.
endif
config TINY
\tbool
//= Makefile
obj-$(CONFIG_NOTEFS) += notefs/
obj-y += arch/$(ARCH)/
//= notefs/Makefile
obj-m += notefs.o
ifneq ($(CONFIG_TINY),y)
notefs-y := super.o \\
\tacl.o
endif
//= notefs/acl.c
#include \"part.c\"
#if IS_ENABLED(CONFIG_NOTEFS) && !defined(CONFIG_NOTEFS)
int as_module(void) { return 0; }
#endif
//= notefs/part.c
//= arch/arm/Makefile
obj-y += boot.o
//= arch/arm/boot.c
//= tools/probe.c
";

#[test]
fn conditions_follow_makefiles_arms_and_kconfig() {
    let project = Project::with(KERNEL);
    assert_eq!(
        project.fields("conditions as_module", "path line holds"),
        [
            "Makefile 1 -",
            "notefs/Makefile 1 -",
            "notefs/Makefile 2 -",
            "notefs/Makefile 3 -",
            "notefs/acl.c 2 -",
            "Kconfig 4 -",
            "Kconfig 10 -",
            "Kconfig 1 -"
        ]
    );
    let verdict = |target: &str, options: &str| {
        project.write(
            "../config",
            format!("\u{feff}#\r\n# Linux/x86 6.1 Kernel Configuration\r\n{options}"),
        );
        project
            .run(&format!("conditions {target} --dot-config ../config"))
            .succeeds()
            .stderr
            .lines()
            .last()
            .unwrap()
            .to_owned()
    };
    let (built, not_built) =
        ("with these options it is built", "with these options it is not built");
    assert_eq!(verdict("as_module", "CONFIG_NOTEFS=m\r\n"), built);
    assert_eq!(verdict("as_module", "# Saved with CR\rCONFIG_NOTEFS=m\r"), built);
    assert_eq!(verdict("as_module", "CONFIG_NOTEFS=y\r\n"), not_built);
    assert_eq!(verdict("notefs/part.c", "CONFIG_NOTEFS=y\r\n"), built);
    assert_eq!(verdict("notefs/acl.c", "CONFIG_NOTEFS=y\r\nCONFIG_TINY=y\r\n"), not_built);
    assert_eq!(verdict("arch/arm/boot.c", ""), not_built);
    assert_eq!(verdict("tools/probe.c", ""), not_built);
    project.write("../config", "this is no option\n");
    project.run("conditions as_module --dot-config ../config").fails_with("line 1");
}

#[test]
fn a_configuration_file_settles_what_it_can_and_no_more() {
    let project = Project::unindexed(
        "//= Makefile\nifeq ($(EXTERNAL),)\nlibs-y := lib/\nendif\n\
         //= lib/Makefile\nobj-$(CONFIG_GLOB) += glob.o\nobj-$(CONFIG_SORT) += sort.o\n\
         io-y := slow.o\nio-$(CONFIG_GLOB) := fast.o\nobj-y += io.o\n//= lib/slow.c\n\
         //= lib/glob.c\n//= lib/sort.c\n//= lib/odd/Makefile\nobj-y += odd.o\n//= lib/odd/odd.c\n",
    );
    project.run("index . --define CONFIG_GLOB=1 --define CONFIG_SORT=1").succeeds();
    project.write("../config", "CONFIG_GLOB=y\n");
    let verdict = |path: &str| {
        project.run(&format!("conditions {path} --dot-config ../config")).succeeds().stderr
    };
    assert_eq!(verdict("lib/glob.c"), "with these options it is built\n");
    assert_eq!(verdict("lib/sort.c"), "with these options it is not built\n");
    assert_eq!(verdict("lib/slow.c"), "with these options it is not built\n");
    assert_eq!(verdict("lib/odd/odd.c"), "these options do not settle whether it is built\n");
}

#[test]
fn conditions_follow_cmake() {
    let project = Project::with(
        "//= CMakeLists.txt\nIF(NOT WITH_NET) # no (net\nelse()\n  add_subdirectory(net)\nendif()\n\
         //= net/CMakeLists.txt\nadd_library(net\n  \"${CMAKE_CURRENT_SOURCE_DIR}/dial.c\")\n//= net/dial.c\n",
    );
    let found = project.fields("conditions net/dial.c --define WITH_NET=OFF", "path line holds");
    assert_eq!(
        found,
        ["CMakeLists.txt 1 false", "CMakeLists.txt 3 true", "net/CMakeLists.txt 2 true"]
    );
}

#[test]
fn a_frame_lies_in_its_function_even_if_its_line_has_drifted() {
    let project = Project::with(
        "//= cart.cpp\nnamespace shop { struct Cart {\nint add(int n) {\n  return 1 / n; }\nint add(const char *name) { return 0; } }; }\n\
         //= arch/arm/entry.c\nvoid enter(void) {}\n//= arch/x86/entry.c\nvoid enter(void) {}\n",
    );
    let trace = "#0 0x1 in shop::Cart::add(int) /build/cart.cpp:3:10\n#1 0x2 in shop::Cart::add(char const*) /build/cart.cpp:30\n\
                 #2 0x3 in __libc_start_main (/lib/libc.so.6+0x2)\n";
    let printed = project.run_with(&["frames", trace, "--json"]);
    assert_eq!(printed.fields("frame line drifted guess"), ["1 3 - -", "2 4 true -"]);
    assert!(
        printed.stderr.contains("1 of 3 frames are not in the index: __libc_start_main"),
        "{printed:?}"
    );
    assert_eq!(project.fields("def _ZN4shop4Cart3addEPKc", "line"), ["4"]);
    assert_eq!(project.run_with(&["def", "shop::Cart::add(int)", "--json"]).fields("line"), ["2"]);
    assert_eq!(
        project.fields("def enter+0x22/0x30", "path"),
        ["arch/x86/entry.c", "arch/arm/entry.c"]
    );
}

#[test]
fn vector_builtins_and_instructions_lead_to_their_records() {
    let project = Project::with(
        r#"
//= IR/Intrinsics.td
//= arm_neon.td
class Inst<string n, string p, string t> { string Name = n; string Prototype = p; string Types = t; }
def ADDV : Inst<"vaddv", "1.", "iQUc">;
//= riscv_vector.td
class RVVBuiltin<string s, string r> { string Name = NAME; string Suffix = s; string TypeRange = r; list<int> Log2LMUL = [0, -1]; }
multiclass Set<string s> { let Name = NAME # "_vv" in def : RVVBuiltin<s, "i">; }
defm vadd : Set<"v">;
defm vwmulu : Set<"Uw">;
//= lib/Target/X86/X86.td
class Instruction;
def ADD32rr : Instruction;
//= lib/Target/Mips/Mips.td
class Instruction;
def ADD32rr : Instruction;
//= lib/Target/X86/select.cpp
int pick(int it) { return it == NEON::BI__builtin_neon_vaddvq_u8 ? X86::ADD32rr : 0; }
"#,
    );
    let defined = |name: &str| project.fields(&format!("def {name}"), "path line");
    for name in ["vaddv_s32", "vaddvq_u8", "NEON::BI__builtin_neon_vaddvq_u8"] {
        assert_eq!(defined(name), ["arm_neon.td 2"], "{name}");
    }
    assert_eq!(defined("__riscv_vadd_vv_i32m1_tu"), ["riscv_vector.td 3"]);
    assert_eq!(defined("__riscv_vwmulu_vv_u64m2"), ["riscv_vector.td 4"]);
    assert_eq!(defined("X86::ADD32rr"), ["lib/Target/X86/X86.td 2"]);
    assert!(defined("vaddv_u32").is_empty());
    assert_eq!(
        project.fields("refs X86::ADD32rr --role use", "path"),
        ["lib/Target/X86/select.cpp"]
    );
}

#[test]
fn a_namespace_has_the_name_that_its_macro_stands_for() {
    let project = Project::with(
        "//= config.h
#define LIBRARY acme::v2
//= a.cpp
#include \"config.h\"
namespace LIBRARY { struct Lamp { int watts; }; }
namespace other { struct Lamp { int watts; }; }
namespace acme::v2 { struct Plug { int volts; }; }
namespace LIBRARY { int load(Plug plug) { return plug.volts; } }
int power(acme::v2::Lamp lamp) { return lamp.watts; }
",
    );
    assert_eq!(project.fields("def a.cpp:6:46", "line certain"), ["2 true"]);
    assert_eq!(project.fields("def a.cpp:5:55", "line certain"), ["4 true"]);
}

#[test]
fn a_header_declares_its_names_in_the_namespace_that_includes_it() {
    let project = Project::with(
        "//= lamp.h
#pragma once
struct Lamp { int watts; };
//= a.cpp
namespace acme { namespace parts {
#include \"lamp.h\"
} }
namespace other { struct Lamp { int watts; }; }
int power(acme::parts::Lamp lamp) { return lamp.watts; }
",
    );
    assert_eq!(
        project.fields("def a.cpp:5:49", "path symbol certain"),
        ["lamp.h acme::parts::Lamp::watts true"]
    );
}

#[test]
fn a_function_is_found_by_the_name_that_a_macro_gives_it() {
    let project = Project::with(
        "//= prefix.h
#define inflate z_inflate
//= a.c
static int inflate(void) { return 0; }
//= b.c
#include \"prefix.h\"
int inflate(void) { return 1; }
int unzip(void) { return inflate(); }
",
    );
    assert_eq!(project.fields("callers z_inflate", "path line"), ["b.c 3"]);
    assert_eq!(project.fields("def z_inflate", "path line"), ["b.c 2"]);
}

#[test]
fn a_function_for_another_platform_is_certain_only_under_its_condition() {
    let project = Project::with(
        "//= a.c
#include <stdlib.h>
#ifdef _WIN32
static int setenv(void) { return 0; }
int here(void) { return setenv(); }
#endif
int anywhere(void) { return setenv(); }
",
    );
    assert_eq!(project.fields("callers setenv --certain", "line"), ["4"]);
}

#[test]
fn a_static_function_in_a_header_is_not_the_global_one_of_its_name() {
    let project = Project::with(
        "//= a.h\nstatic int next(void) { return 0; }\nstatic int twice(void) { return next(); }\n\
         //= b.c\nint next(void) { return 1; }\nint main(void) { return next(); }\n",
    );
    assert_eq!(project.fields("callers a.h:1:12", "path"), ["a.h"]);
    assert_eq!(project.fields("callers b.c:1:5", "path"), ["b.c"]);
}

#[test]
fn a_call_in_c_never_means_a_struct() {
    let project =
        Project::with("//= a.c\nstruct stat { int size; };\nint f(void) { return stat(0, 0); }\n");
    project.run("def a.c:2:22").prints(&[]);
    assert_eq!(project.run_with(&["refs", "struct stat", "--json"]).fields("line"), ["1"]);
}

#[test]
fn an_included_makefile_builds_files_under_the_conditions_around_its_include() {
    let project = Project::with(
        "
//= Makefile
obj-y += gpu/
//= gpu/Makefile
obj-$(CONFIG_GPU) += gpu.o
ifdef CONFIG_GUESTS
include $(src)/guests/Makefile
endif
include $(src)/Makefile
//= gpu/guests/Makefile
gpu-y += guests/ring.o
//= gpu/guests/ring.c
int ring;
",
    );
    let places = project.fields("conditions gpu/guests/ring.c", "path line");
    assert!(places.contains(&"gpu/Makefile 1".to_owned()), "{places:?}");
    assert!(places.contains(&"gpu/Makefile 2".to_owned()), "{places:?}");
}
