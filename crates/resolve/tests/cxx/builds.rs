use symtrail_facts::Preferences;

use crate::{check, check_with};

#[test]
fn defines_settle_the_arm() {
    let tree = |mark| {
        format!(
            "
//= a.c
#ifdef CONFIG_SMP
int «1»cpus(void) {{ return 8; }}
#else
int cpus(void) {{ return 1; }}
#endif
int f(void) {{ return {mark}cpus(); }}
"
        )
    };
    check(&tree("‸?1"));
    check_with(
        Preferences {
            defines: vec!["CONFIG_SMP".into()],
            paths: Vec::new(),
            ..Preferences::default()
        },
        &tree("‸1"),
    );
}

#[test]
fn the_own_or_the_preferred_architecture_wins() {
    let tree = |mark| {
        format!(
            "
//= arch/arm/include/asm/io.h
static int «1»inb(void) {{ return 0; }}
//= arch/mips/include/asm/io.h
static int «2»inb(void) {{ return 0; }}
//= arch/x86/include/asm/io.h
static int «3»inb(void) {{ return 0; }}
//= arch/arm/boot.c
#include <asm/io.h>
int f(void) {{ return ‸1inb(); }}
//= drivers/port.c
#include <asm/io.h>
int f(void) {{ return {mark}inb(); }}
"
        )
    };
    check(&tree("‸?3"));
    check_with(
        Preferences {
            defines: Vec::new(),
            paths: vec!["arch/mips".into()],
            ..Preferences::default()
        },
        &tree("‸2"),
    );
}

#[test]
fn a_use_in_an_arm_means_the_definition_under_the_same_condition() {
    check(
        "
//= a.h
#ifdef CONFIG_WIDE
typedef long «1»word;
#else
typedef short «2»word;
#endif
//= a.c
#include \"a.h\"
#if defined(CONFIG_WIDE) && LEVEL > 2
‸1word wide;
#endif
#ifndef CONFIG_WIDE
‸2word narrow;
#endif
‸?1word either;
",
    );
}

#[test]
fn an_alias_is_a_guess_if_another_arm_defines_a_class_of_its_name() {
    check(
        "
//= a.cpp
#ifdef HAS_CALENDAR
using «1»weekday = int;
#else
class weekday {};
#endif
‸?1weekday today();
",
    );
}

#[test]
fn a_stub_in_a_source_file_stands_for_the_function_of_the_other_arm() {
    check(
        "
//= a.c
#ifdef CONFIG_SWITCH
void attach(void);
#else
static inline void attach(void) {}
#endif
void start(void) { ‸?1attach(); }
//= b.c
void «1»attach(void) {}
",
    );
}
