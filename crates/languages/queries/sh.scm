(comment) @comment
[(string) (raw_string) (ansi_c_string) (heredoc_body) (regex)] @string
[(heredoc_start) (heredoc_end)] @string
[(expansion) (command_substitution) (arithmetic_expansion)] @code
((variable_name) @use (#match? @use "^[A-Za-z_]"))
(test_operator) @keyword
; Options and paths name nothing; any other word may be a function, as in `trap cleanup EXIT`.
((word) @use.item (#match? @use.item "^[A-Za-z_][\\w:.-]*$"))
((word) @prose (#match? @prose "^-|/|\\\\"))

((function_definition name: (_) @name) @define.function (#set! in-file))
(declaration_command ["local" "declare" "typeset"] [(variable_name) @define.variable (variable_assignment name: (variable_name) @define.variable value: (_)? @value)])
(command (variable_assignment name: (variable_name) @write))
((variable_assignment name: (variable_name) @name) @define.variable (#set! assigns) (#set! reuses) (#set! in-file))
((for_statement variable: (_) @define.variable) (#set! assigns) (#set! reuses))

((command name: (command_name) @_source . argument: (_) @path) @import.file (#any-of? @_source "source" "."))
(command name: (command_name) @of) @call
