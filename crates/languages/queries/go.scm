(comment) @comment
[(interpreted_string_literal) (raw_string_literal) (rune_literal)] @string
(identifier) @use
[(type_identifier) (package_identifier) (label_name)] @use.item
(field_identifier) @use.member
((identifier) @keyword (#eq? @keyword "_"))

((package_clause (_) @qualifier) @scope.module (#set! open-ended))
(function_declaration name: (_) @name) @define.function
(method_declaration
  receiver: (parameter_list (parameter_declaration type: (_) @qualifier))
  name: (_) @name) @define.method
(method_elem name: (_) @name) @declare.method
; The first result is the one that callers go on with.
(function_declaration name: (_) @name result: (parameter_list . (parameter_declaration type: (_) @type))) @define.function
(method_declaration name: (_) @name result: (parameter_list . (parameter_declaration type: (_) @type))) @define.method
(method_elem name: (_) @name result: (parameter_list . (parameter_declaration type: (_) @type))) @declare.method
(function_declaration name: (_) @name result: (_) @type) @define.function
(method_declaration name: (_) @name result: (_) @type) @define.method
(method_elem name: (_) @name result: (_) @type) @declare.method
(type_spec name: (_) @name type: (struct_type)) @define.struct
(type_spec name: (_) @name type: (interface_type)) @define.interface
(type_spec name: (_) @name type: (_) @type) @define.typedef
(type_alias name: (_) @name type: (_) @type) @define.typedef
(field_declaration name: (_) @name type: (_) @type) @define.field
(field_declaration !name type: (_) @base)
(interface_type (type_elem) @base)
(const_spec name: (identifier) @name) @define.constant
(const_spec name: (identifier) @name type: (_) @type) @define.constant
(var_spec name: (identifier) @name) @define.variable
(var_spec name: (identifier) @name type: (_) @type) @define.variable
(var_spec . name: (identifier) @name value: (expression_list . (_) @value)) @define.variable

; A function's body is in the scope of its parameters, so `:=` may reuse them.
(statement_list (block) @scope)
(if_statement (block) @scope)
(for_statement (block) @scope)
[(if_statement) (for_statement) (expression_switch_statement) (type_switch_statement)
 (expression_case) (type_case) (default_case) (communication_case)] @scope
[(func_literal) (function_type)] @scope.function
(type_parameter_declaration name: (_) @define.type-parameter type: (_) @type)
(method_declaration receiver: (parameter_list (parameter_declaration type: [
  (generic_type (type_arguments (type_elem) @define.type-parameter))
  (pointer_type (generic_type (type_arguments (type_elem) @define.type-parameter)))])))
(parameter_declaration name: (_) @define.argument type: (_) @type)
((variadic_parameter_declaration name: (_) @define.argument) (#set! variadic))
((short_var_declaration left: (expression_list . (identifier) @name) right: (expression_list . (_) @value)) @define.local
 (#set! assigns))
((short_var_declaration left: (_) @pattern right: (_) @value) @define.local (#set! assigns))
(range_clause left: (expression_list (_) (identifier) @name) ":=" right: (_) @each) @define.local
(range_clause left: (_) @pattern ":=" right: (_) @value) @define.local
(receive_statement left: (_) @pattern ":=") @define.local
(type_switch_statement alias: (_) @define.local value: (_) @value)
((labeled_statement label: (_) @define.label) (#set! in-function))

(import_spec name: (dot) path: (_) @path) @import.everything
(import_spec name: (package_identifier)? @alias path: (_) @path) @import.module

(selector_expression operand: (_) @of field: (_) @member)
(qualified_type package: (_) @of name: (_) @member)
(composite_literal
  type: [(type_identifier) (qualified_type) (generic_type) (struct_type)] @of
  body: (literal_value (keyed_element key: (literal_element (identifier) @member))))
(literal_element (literal_value (keyed_element key: (literal_element (identifier) @use.member))))
(call_expression function: (index_expression operand: (_) @of)) @call
((call_expression function: (identifier) @_new arguments: (argument_list . (_) @type)) @typed
 (#any-of? @_new "new" "make"))
(call_expression function: (_) @of) @call
(composite_literal type: (_) @type) @typed
(type_assertion_expression type: (_) @type) @typed
(unary_expression operator: "&" operand: (composite_literal type: (_) @type)) @typed
(unary_expression operator: ["&" "*"] operand: (_) @of) @same
(parenthesized_expression (_) @of) @same
(generic_type type: (_) @of) @same
(index_expression operand: (_) @of) @index
(assignment_statement left: (expression_list [(identifier) (selector_expression)] @write))
(inc_statement (_) @write)
(dec_statement (_) @write)
