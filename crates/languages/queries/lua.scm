[(comment) (hash_bang_line)] @comment
(string) @string
(identifier) @use

((function_declaration "local" name: (identifier) @name) @define.function (#set! internal))
((function_declaration name: (identifier) @name) @define.function (#set! in-file))
((function_declaration name: (dot_index_expression table: (_) @qualifier field: (_) @name)) @define.function (#set! in-file))
((function_declaration name: (method_index_expression table: (_) @qualifier method: (_) @name)) @define.method (#set! in-file))
((variable_declaration (assignment_statement (variable_list . (identifier) @name) (expression_list . (function_definition) @value))) @define.function
 (#set! internal))
((variable_declaration (assignment_statement (variable_list (identifier) @name) (expression_list) @value)) @define.variable (#set! internal))
((variable_declaration (variable_list (identifier) @name)) @define.variable (#set! internal))
((assignment_statement (variable_list . (identifier) @name) (expression_list . (function_definition) @value)) @define.function (#set! in-file))
((assignment_statement
  (variable_list . (dot_index_expression table: (_) @qualifier field: (_) @name))
  (expression_list . (function_definition) @value)) @define.function
 (#set! in-file))
(field name: (identifier) @name value: (function_definition) @value) @define.method
((assignment_statement (variable_list (identifier) @name)) @define.variable (#set! assigns) (#set! reuses) (#set! in-file))

[(block) (for_statement) (repeat_statement)] @scope
(function_definition) @scope.function
(parameters (identifier) @define.argument)
(for_numeric_clause name: (_) @define.local)
(for_generic_clause (variable_list (identifier) @define.local) (expression_list) @each)

((function_call name: (identifier) @_require arguments: (arguments . (string) @path)) @import.module (#eq? @_require "require"))

(dot_index_expression table: (_) @of field: (_) @member)
(method_index_expression table: (_) @of method: (_) @member)
(field . name: (identifier) @use.member . "=")
(function_call name: (_) @of) @call
(assignment_statement (variable_list (dot_index_expression) @write))
