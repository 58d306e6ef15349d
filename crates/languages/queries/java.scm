[(line_comment) (block_comment)] @comment
[(string_literal) (character_literal)] @string
(identifier) @use
(type_identifier) @use.item
((type_identifier) @keyword (#eq? @keyword "var"))
(this) @this
(super) @super

((package_declaration [(identifier) (scoped_identifier)] @qualifier) @scope.module (#set! open-ended))
(class_declaration name: (_) @name) @define.class
(record_declaration name: (_) @name) @define.class
(interface_declaration name: (_) @name) @define.interface
(annotation_type_declaration name: (_) @name) @define.interface
(enum_declaration name: (_) @name) @define.enum
(enum_constant name: (_) @name) @define.enumerator
(superclass (_) @base)
(super_interfaces (type_list (_) @base))
(extends_interfaces (type_list (_) @base))
(object_creation_expression (class_body) @scope.class)
(method_declaration type: (_) @type name: (_) @name body: (_)) @define.method
(method_declaration type: (_) @type name: (_) @name !body) @declare.method
(annotation_type_element_declaration type: (_) @type name: (_) @name) @define.method
(constructor_declaration name: (_) @name) @define.method
(compact_constructor_declaration name: (_) @name) @define.method
(field_declaration type: (_) @type declarator: (variable_declarator name: (_) @name)) @define.field
(constant_declaration type: (_) @type declarator: (variable_declarator name: (_) @name)) @define.field
(record_declaration parameters: (formal_parameters (formal_parameter type: (_) @type name: (_) @name) @define.field))

[(block) (for_statement) (enhanced_for_statement) (catch_clause) (try_with_resources_statement)
 (switch_block) (switch_rule)] @scope
(labeled_statement (identifier) @define.label) @scope
(break_statement (identifier) @use.item)
(continue_statement (identifier) @use.item)
(lambda_expression) @scope.function
(type_parameter (type_identifier) @name (type_bound . (_) @type)?) @define.type-parameter
(formal_parameter type: (_) @type name: (_) @name) @define.argument
((spread_parameter (variable_declarator name: (_) @name)) @define.argument (#set! variadic))
(lambda_expression parameters: (identifier) @define.argument)
(inferred_parameters (identifier) @define.argument)
(local_variable_declaration type: (_) @type declarator: (variable_declarator name: (_) @name value: (_)? @value) @define.local)
(enhanced_for_statement type: (_) @type name: (_) @define.local value: (_) @each)
(catch_formal_parameter (catch_type) @type name: (_) @define.local)
(resource type: (_) @type name: (_) @define.local value: (_) @value)
(instanceof_expression right: (_) @type name: (_) @define.local)
(type_pattern (_) @type . (identifier) @define.local)
(record_pattern_component (_) @type . (identifier) @define.local)

(import_declaration [(identifier) (scoped_identifier)] @path (asterisk)) @import.everything
(import_declaration (scoped_identifier) @path) @import.member

(field_access object: (_) @of field: (identifier) @member)
(method_invocation object: (_) @of name: (_) @member)
(method_invocation name: (_) @of @use.item arguments: (_) @arguments) @call
(method_reference . (_) @of (identifier) @member)
(scoped_identifier scope: (_) @of name: (_) @member)
(scoped_type_identifier . (_) @of (type_identifier) @member .)
(element_value_pair key: (_) @use.member)
(object_creation_expression type: (_) @type) @typed
(object_creation_expression type: (generic_type . (_) @of)) @call
(object_creation_expression type: (_) @of) @call
(cast_expression type: (_) @type) @typed
(parenthesized_expression (_) @of) @same
(array_access array: (_) @of) @index
(assignment_expression left: (_) @write)
(update_expression (_) @write)
