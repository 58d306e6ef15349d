[(comment) (pod) (data_section)] @comment
[(string_literal) (interpolated_string_literal) (command_string) (quoted_word_list) (quoted_regexp)
 (match_regexp) (substitution_regexp) (transliteration_expression) (heredoc_token)
 (command_heredoc_token) (heredoc_content) (format_content)] @string
((varname) @use (#match? @use "^([A-Za-z]|_\\w)[\\w:]*$"))
([(bareword) (package) (function)] @use.item (#match? @use.item "^[\\w:]+$"))
((method) @use.member (#match? @use.member "^[\\w:]+$"))
(autoquoted_bareword) @use.member

(package_statement name: (_) @name (block)) @define.module
(package_statement (block) @scope.module)
((package_statement name: (_) @name) @define.module (#set! open-ended) (#set! in-file))
(class_statement name: (_) @name (block)) @define.class
(class_statement (block) @scope.class)
((class_statement name: (_) @name) @define.class (#set! open-ended))
((subroutine_declaration_statement name: (_) @name body: (_)) @define.function (#set! in-file))
((subroutine_declaration_statement name: (_) @name !body) @declare.function (#set! in-file))
(method_declaration_statement name: (_) @name) @define.method
((use_statement module: (_) @_constant [
  (list_expression . (autoquoted_bareword) @define.constant)
  (anonymous_hash_expression (list_expression (autoquoted_bareword) @define.constant))])
 (#eq? @_constant "constant") (#set! in-file))

[(block) (block_statement) (for_statement) (cstyle_for_statement) (conditional_statement) (loop_statement)] @scope
(anonymous_subroutine_expression) @scope.function
((variable_declaration "our") @pattern @define.variable (#set! in-file))
((assignment_expression left: (variable_declaration) @pattern right: (_) @value) @define.variable (#set! internal))
((variable_declaration) @pattern @define.variable (#set! internal))
(for_statement "my" variable: (_) @define.local list: (_) @each)
[(mandatory_parameter (scalar) @name) (optional_parameter . (scalar) @name) (slurpy_parameter (_) @name)] @define.argument

(use_statement module: (_) @path) @import.module

[(function_call_expression function: (_) @of) (ambiguous_function_call_expression function: (_) @of)
 (method_call_expression method: (_) @of)] @call
(assignment_expression left: [(scalar) (array) (hash)] @write)
