[(comment) (block_comment)] @comment
[(string) (interpolated_string) (character_literal)] @string
(interpolation) @code
(xml_text) @prose
[(identifier) (operator_identifier)] @use
(type_identifier) @use.item
((identifier) @keyword @this (#eq? @this "this"))
((identifier) @keyword @super (#eq? @super "super"))
; Arithmetic and comparison would drown the operators that a library defines.
((infix_expression operator: (operator_identifier) @prose @keyword) (#match? @keyword "^([-+*/%<>]|[<>=!+-]=|&&|[|][|])$"))

(package_clause name: (_) @qualifier body: (_)) @scope.module
((package_clause name: (_) @qualifier !body) @scope.module (#set! open-ended))
(package_object name: (_) @name) @define.module
(class_definition name: (_) @name) @define.class
(object_definition name: (_) @name) @define.class
(trait_definition name: (_) @name) @define.interface
(enum_definition name: (_) @name) @define.enum
(simple_enum_case name: (_) @name) @define.enumerator
(full_enum_case name: (_) @name) @define.enumerator
(instance_expression (template_body) @scope.class)
(extends_clause type: (_) @base)
(type_definition name: (_) @name) @define.typedef
(given_definition name: (_) @name) @define.variable
(function_definition name: (_) @name return_type: (_)? @type) @define.function
(function_declaration name: (_) @name return_type: (_)? @type) @declare.function
(class_parameter name: (_) @name type: (_)? @type) @define.field
(val_definition pattern: (_) @pattern type: (_)? @type value: (_) @value) @define.variable
(var_definition pattern: (_) @pattern type: (_)? @type value: (_) @value) @define.variable
(val_declaration name: (_) @name type: (_) @type) @declare.variable
(var_declaration name: (_) @name type: (_) @type) @declare.variable

[(block) (indented_block) (case_clause) (for_expression)] @scope
(lambda_expression) @scope.function
(type_parameters name: (identifier) @define.type-parameter)
(covariant_type_parameter name: (identifier) @define.type-parameter)
(contravariant_type_parameter name: (identifier) @define.type-parameter)
(parameter name: (_) @name type: (_)? @type) @define.argument
(binding name: (_) @name type: (_)? @type) @define.argument
(lambda_expression parameters: (identifier) @define.argument)
((case_clause pattern: (_) @pattern @define.local) (#set! lower-case))
((enumerator . [(identifier) (tuple_pattern) (case_class_pattern) (typed_pattern)] @pattern . (_) @value) @define.local (#set! lower-case))
[(stable_identifier) (stable_type_identifier)] @unbound
(infix_pattern operator: (_) @unbound)

(field_expression value: (_) @of field: (_) @member)
(infix_expression operator: (_) @use.member @of) @call
(call_expression function: (generic_function function: (_) @of)) @call
(call_expression function: (_) @of) @call
(instance_expression (type_identifier) @type @of) @typed @call
(assignment_expression left: (_) @write)
