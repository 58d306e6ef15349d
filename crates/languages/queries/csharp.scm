[(comment) (documentation_comment)] @comment
[(string_literal) (verbatim_string_literal) (raw_string_literal) (character_literal)
 (interpolated_string_expression) (interpolation_format_clause)] @string
(interpolation) @code
[(preproc_region) (preproc_endregion) (preproc_pragma) (preproc_nullable)] @directive
[(identifier) (implicit_parameter)] @use
[(predefined_type) (implicit_type) (modifier)] @keyword
"this" @this
"base" @super

(namespace_declaration name: (_) @name) @define.namespace
((file_scoped_namespace_declaration name: (_) @name) @define.namespace (#set! open-ended))
(class_declaration name: (_) @name) @define.class
(record_declaration name: (_) @name) @define.class
(struct_declaration name: (_) @name) @define.struct
(interface_declaration name: (_) @name) @define.interface
(enum_declaration name: (_) @name) @define.enum
(enum_member_declaration name: (_) @name) @define.enumerator
(delegate_declaration name: (_) @name) @define.typedef
(base_list [(identifier) (generic_name) (qualified_name)] @base)
(method_declaration returns: (_) @type name: (_) @name body: (_)) @define.method
(method_declaration returns: (_) @type name: (_) @name !body) @declare.method
(constructor_declaration name: (_) @name) @define.method
(destructor_declaration name: (_) @name) @define.method
(local_function_statement type: (_) @type name: (_) @name) @define.function
(property_declaration type: (_) @type name: (_) @name) @define.property
(event_declaration type: (_) @type name: (_) @name) @define.property
(record_declaration (parameter_list (parameter type: (_) @type name: (_) @name) @define.property))
(variable_declaration type: (_) @type (variable_declarator name: (_) @name) @define.variable)
(variable_declarator name: (_) @name "=" (_) @value) @define.variable

[(block) (for_statement) (foreach_statement) (using_statement) (catch_clause) (switch_body)
 (switch_expression_arm) (query_expression)] @scope
[(lambda_expression) (anonymous_method_expression) (operator_declaration)
 (conversion_operator_declaration) (indexer_declaration)] @scope.function
(type_parameter name: (_) @define.type-parameter)
(parameter type: (_)? @type name: (_) @name) @define.argument
((parameter_list name: (_) @define.argument) (#set! variadic))
(implicit_parameter) @define.argument
(foreach_statement type: (_) @type left: (identifier) @define.local right: (_) @each)
(catch_declaration type: (_) @type name: (_) @define.local)
(declaration_expression type: (_) @type name: (_) @define.local)
(declaration_pattern type: (_) @type name: (_) @define.local)
(parenthesized_variable_designation name: (_) @define.local)
(var_pattern name: (_) @define.local)
(recursive_pattern name: (_) @define.local)
(join_clause name: (_) @define.local)
(from_clause name: (_) @define.local)
(let_clause name: (_) @define.local)

(using_directive name: (_) @alias (_) @path) @import.member
((using_directive "global" !name [(identifier) (qualified_name)] @path) @import.everything (#set! global))
(using_directive !name [(identifier) (qualified_name)] @path) @import.everything

(member_access_expression expression: _ @of name: [(identifier) @member (generic_name (identifier) @member)])
(member_binding_expression name: (identifier) @use.member)
(qualified_name qualifier: (_) @of name: (identifier) @member)
(argument name: (_) @use.member)
(attribute_argument name: (_) @use.member)
(initializer_expression (assignment_expression left: (identifier) @use.member))
(invocation_expression function: [(generic_name (identifier) @of) (member_access_expression name: (generic_name (identifier) @of))]) @call
(invocation_expression function: (_) @of arguments: (_) @arguments) @call
(object_creation_expression type: (_) @type @of) @typed @call
(cast_expression type: (_) @type) @typed
(parenthesized_expression (_) @of) @same
(assignment_expression left: (_) @write)
