[(comment) (uninterpreted)] @comment
[(string) (regex) (subshell) (heredoc_beginning) (heredoc_body) (string_array) (symbol_array)
 (delimited_symbol) (character)] @string
(interpolation) @code
[(identifier) (global_variable)] @use
(constant) @use.item
[(instance_variable) (class_variable) (simple_symbol) (hash_key_symbol)] @use.item
(self) @this

(class name: (_) @name) @define.class
(module name: (_) @name) @define.module
(superclass (_) @base)
((call !receiver method: (identifier) @_include arguments: (argument_list [(constant) (scope_resolution)] @base))
 (#any-of? @_include "include" "extend" "prepend"))
(method name: (operator) @use.member)
(singleton_method name: (operator) @use.member)
(module body: (body_statement (method name: (_) @name) @define.method))
(method name: (_) @name) @define.function
(singleton_method name: (_) @name) @define.method
(alias name: (_) @name) @define.method
((call !receiver method: (identifier) @_attr arguments: (argument_list (simple_symbol) @define.property))
 (#any-of? @_attr "attr_reader" "attr_writer" "attr_accessor"))
(assignment left: (constant) @name) @define.constant
((assignment left: [(instance_variable) (class_variable)] @name right: (_) @value) @define.field (#set! in-class) (#set! assigns))
((assignment left: (global_variable) @name) @define.variable (#set! in-file) (#set! assigns))

[(block) (do_block) (lambda)] @scope
(method_parameters (identifier) @define.argument)
(lambda_parameters (identifier) @define.argument)
(block_parameters (identifier) @define.argument)
(destructured_parameter (identifier) @define.argument)
(optional_parameter name: (_) @define.argument value: (_) @value)
(keyword_parameter name: (_) @define.argument)
(splat_parameter name: (_) @define.argument)
(hash_splat_parameter name: (_) @define.argument)
(block_parameter name: (_) @define.argument)
((assignment left: (identifier) @name) @define.local (#set! assigns) (#set! reuses))
((operator_assignment left: (identifier) @name) @define.local (#set! assigns) (#set! reuses))
((left_assignment_list (identifier) @define.local) (#set! assigns) (#set! reuses))
((for pattern: (identifier) @define.local) (#set! assigns) (#set! reuses))
((exception_variable (identifier) @define.local) (#set! assigns) (#set! reuses))

((call !receiver method: (identifier) @_require arguments: (argument_list . (string) @path)) @import.file
 (#any-of? @_require "require" "require_relative"))

(call receiver: (_) @of method: [(identifier) (constant)] @member)
(call !receiver method: (identifier) @use.item)
(call method: (_) @of) @call
(scope_resolution scope: (_) @of name: (_) @member)
(assignment left: (call) @write)
(operator_assignment left: (_) @write)
