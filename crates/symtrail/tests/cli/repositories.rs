//! Repositories as people really have them: partial, with large files, or with old names.

use crate::project::{Printed, Project};

/// Puts a script in the place of a program, for one command.
fn run_with_program(project: &Project, (name, script): (&str, &str), arguments: &str) -> Printed {
    project.write(&format!("../bin/{name}"), format!("#!/bin/sh\n{script}\n"));
    project.shell("chmod +x ../bin/*");
    let path = format!("{}:{}", project.path("../bin").display(), std::env::var("PATH").unwrap());
    Printed::by(project.command().env("PATH", path).args(arguments.split(' ')))
}

#[test]
fn ssh_addresses_are_remembered_whole() {
    let project = Project::unindexed("//= shop/a.c\nint total;\n");
    project.shell("cd shop; git init -qb main; git add .; git commit -qm Start");
    // It knows two ways to log in, and runs the command on this machine.
    let ssh = r#"case "$*" in *git@server*|*" work "*) ;; *) echo 'Permission denied' >&2; exit 255;; esac
                 for last; do :; done; exec sh -c "$last""#;
    let shop = project.path("shop");
    for (name, start) in [("a", "ssh://git@server:7999"), ("b", "work:")] {
        let first = format!("index {start}{} --name {name}", shop.display());
        run_with_program(&project, ("ssh", ssh), &first).succeeds();
        run_with_program(&project, ("ssh", ssh), "index").succeeds();
    }
    assert_eq!(project.fields("def total", "project"), ["a", "b"]);
}

#[test]
fn a_partial_clone_fetches_once_it_is_allowed_to() {
    let project = Project::unindexed("//= full/a.c\nint one;\n");
    project.shell(
        "cd full; git init -qb main; git add .; git commit -qm One; git tag v1
         echo 'int two;' >> a.c; git commit -qam Two; git config uploadpack.allowFilter true
         git clone -q --filter=blob:none file://$PWD ../part",
    );
    project.run("index part").succeeds();
    for question in ["blame a.c", "log a.c -L 1", "show v1:a.c", "index part --rev v1"] {
        project.run(question).fails_with("--fetch-missing-objects");
    }
    project.run("index --fetch-missing-objects --rev v1").succeeds();
    assert_eq!(project.fields("blame a.c", "summary"), ["One", "Two"]);
}

#[test]
fn an_old_git_is_named_as_the_cause() {
    let project = Project::unindexed("//= a.c\nint one;\n");
    project.shell("git init -q; git add .; git commit -qm One");
    project.index();
    let printed = run_with_program(&project, ("git", "echo git version 2.25.1"), "log a.c");
    printed.fails_with("git 2.25.1 is too old; history and URLs need git 2.31 or later");
}

#[test]
fn a_file_in_lfs_belongs_to_the_commit_of_its_pointer() {
    let project = Project::unindexed("//= table.c\nint one;\nint two;\n");
    project.shell(
        r"git init -q; mv table.c ../real
          printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize 18\n' \
            $(sha256sum < ../real | cut -d' ' -f1) > table.c
          git add .; git commit -qm Table; cp ../real table.c",
    );
    project.index();
    assert_eq!(
        project.fields("blame table.c", "text summary"),
        ["int one; Table", "int two; Table"]
    );
    assert_eq!(project.fields("log table.c -L 2", "summary"), ["Table"]);
    project.run("diff table.c").prints(&[]);
    project.write("table.c", "int changed;\n");
    project.index();
    assert_eq!(project.fields("blame table.c", "summary"), ["-"]);
}

#[test]
fn a_directory_inside_an_ignored_one_is_indexed_without_a_warning() {
    let project =
        Project::unindexed("//= .gitignore\nbuild/\n//= build/made/deep/a.c\nint made;\n");
    project.shell("git init -q; git add .; git commit -qm Start");
    let printed = project.run("index build/made/deep").succeeds();
    assert!(!printed.stderr.contains("warning"), "{}", printed.stderr);
    assert_eq!(project.fields("def made", "path"), ["a.c"]);
}

#[test]
#[ignore = "needs hg; .ci/steps/other-systems.sh runs it"]
fn mercurial_with_required_extensions_and_an_old_name() {
    let project = Project::unindexed("//= a.c\nint one;\n//= big\nlarge\n//= other\n");
    project.shell(
        r#"export HGUSER=a HGENCODING=utf-8; hg init
           printf '[extensions]\nlargefiles=\nsparse=\n' > .hg/hgrc
           old=$(printf 'caf\351'); echo x > "$old"; hg add --large big; hg commit -qAm 'One 📀'
           hg rm "$old"; hg commit -m Two; hg debugsparse --exclude other"#,
    );
    project.index();
    assert_eq!(project.fields("log --grep *:*", "summary").len(), 2);
    assert_eq!(project.fields("blame a.c", "summary"), ["One 📀"]);
}

#[test]
#[ignore = "needs svn; .ci/steps/other-systems.sh runs it"]
fn subversion_reads_any_name_in_any_locale() {
    let project = Project::unindexed("//= café.c\nint one;\n");
    project.shell(
        "export LC_ALL=C.UTF-8; svnadmin create ../store; svn checkout file://$(realpath ../store) .
         svn add *; svn commit -m Début",
    );
    let run =
        |arguments: &[&str]| Printed::by(project.command().env("LC_ALL", "C").args(arguments));
    assert!(!run(&["index", "."]).succeeds().stderr.contains("warning"));
    assert_eq!(run(&["blame", "café.c", "--json"]).fields("summary"), ["Début"]);
}

#[test]
fn status_names_the_files_that_need_a_character_set_and_history_uses_it() {
    let project = Project::unindexed("//= clean.c\n// \u{fffd} é\r\n");
    let wide = |width: usize| {
        "int wide;\n".bytes().flat_map(|it| [it, 0, 0, 0][..width].to_vec()).collect::<Vec<_>>()
    };
    project.write("old/a.c", b"// caf\xe9\r\nint old;\r\n");
    project.write("w16.c", wide(2));
    project.write("w32.c", wide(4));
    project.write("data.bin", b"\x01\0\0\0\x02\0\0\0\x03\0\0\0\x04\0\0\0");
    project.shell("git init -q; git add .; git commit -qm One");
    project.index();
    let noted = || project.fields("status", "path reason").split_off(1);
    let [old, w16, w32] = &noted()[..] else { panic!("{:?}", noted()) };
    assert!(
        old.starts_with("old/a.c bytes that are not UTF-8") && old.contains("--encoding"),
        "{old}"
    );
    assert!(w16.ends_with("--encoding GLOB=utf-16le") && w32.contains("UTF-32"), "{w16} {w32}");

    project.run("index . --encoding ebcdic").fails_with("\"ebcdic\" is not a character set");
    project
        .run("index . --encoding latin1 --encoding w16.c=UTF-16LE --encoding clean.c=utf8")
        .succeeds();
    project.index();
    assert_eq!(noted(), [w32.as_str()]);
    assert_eq!(project.fields("grep café", "text"), ["// café"]);
    assert_eq!(project.fields("def wide", "path"), ["w16.c"]);
    assert_eq!(project.fields("blame old/a.c -L 1", "text summary"), ["// café One"]);
    assert!(project.run("show HEAD old").stdout.contains("+// café"));
}

#[test]
fn compile_commands_are_read_as_compilers_read_them() {
    let project = Project::unindexed(
        "//= a.c\n#if CORES > 2\nint n;\n#else\nint n;\n#endif\nint f(void) { return n; }\n",
    );
    project.write("flags.rsp", "-O2\n\"-DCORES=1\" @flags.rsp");
    project.write("../outside.rsp", "-DCORES=1");
    let entry =
        |command: &str| serde_json::json!({ "directory": ".", "file": "a.c", "command": command });
    let mut both = entry("cc -DCORES=1 -DCORES=1");
    both["arguments"] = serde_json::json!(["cc", "-DCORES=1"]);
    for (entries, is_chosen) in [
        (vec![entry("C:/bin/CL.EXE /D CORES=1 /c a.c")], true),
        (vec![entry("cc /DCORES=1")], false),
        (vec![entry("cc @flags.rsp")], true),
        (vec![entry("cc @../outside.rsp")], false),
        (vec![entry("cc -DCORES=4 -U CORES -DCORES=1")], true),
        (vec![entry("cc -DCORES=1 -UCORES")], false),
        (vec![both, entry("cc"), entry("cc")], false),
    ] {
        project.write("compile_commands.json", serde_json::json!(entries).to_string());
        project.index();
        let found = project.fields("def a.c:6:22", "line certain");
        assert_eq!(found == ["4 true"], is_chosen, "{entries:?}: {found:?}");
    }
}

#[test]
fn a_wrong_tag_in_a_configuration_costs_only_that_revision() {
    let project = Project::unindexed("//= shop/a.c\nint total;\n//= plain/a.c\nint total;\n");
    project.shell("cd shop; git init -qb main; git add .; git commit -qm One; git tag v1");
    let url = format!("file://{}", project.path("shop").display());
    let projects = format!("plain.source = 'plain'\nshop.source = '{url}'");
    project.write(
        "c.toml",
        format!("defaults.revisions = ['v9', 'w*', 'v1']\n[projects]\n{projects}"),
    );
    for _ in 0..2 {
        let printed = project.run("index --config c.toml").succeeds();
        assert!(printed.stderr.contains("named \"v9\""), "{}", printed.stderr);
    }
    assert_eq!(project.fields("def total", "project"), ["plain", "shop"]);
    assert_eq!(project.fields("def total --project shop --rev v1", "rev"), ["v1"]);
}
