(type_identifier) @use.item
(predefined_type) @keyword
(template_literal_type) @string

(abstract_class_declaration name: (_) @name) @define.class
(interface_declaration name: (_) @name) @define.interface
(extends_clause) @base
(implements_clause (_) @base)
(extends_type_clause type: (_) @base)
(enum_declaration name: (_) @name) @define.enum
(enum_body name: (property_identifier) @define.enumerator)
(enum_assignment name: (property_identifier) @name) @define.enumerator
(type_alias_declaration name: (_) @name value: (_) @type) @define.typedef
(internal_module name: [(identifier) (nested_identifier)] @name) @define.namespace
(module name: [(identifier) (nested_identifier)] @name) @define.namespace
(internal_module body: (_) @scope.module)
(module body: (_) @scope.module)
(ambient_declaration (statement_block) @scope.module)
(function_declaration name: (_) @name return_type: (_) @type) @define.function
(function_signature name: (_) @name return_type: (_)? @type) @declare.function
(method_definition name: [(property_identifier) (private_property_identifier)] @name return_type: (_) @type) @define.method
(method_signature name: (property_identifier) @name return_type: (_)? @type) @declare.method
(abstract_method_signature name: (property_identifier) @name return_type: (_)? @type) @declare.method
(public_field_definition name: (_) @name value: [(arrow_function) (function_expression)] @value) @define.method
(public_field_definition name: [(property_identifier) (private_property_identifier)] @name type: (_)? @type value: (_)? @value) @define.field
(property_signature name: (property_identifier) @name type: (_)? @type) @define.field
((required_parameter [(accessibility_modifier) "readonly"] pattern: (identifier) @name type: (_)? @type) @define.field (#set! in-class))
((optional_parameter [(accessibility_modifier) "readonly"] pattern: (identifier) @name type: (_)? @type) @define.field (#set! in-class))
(variable_declarator name: (identifier) @name value: (arrow_function return_type: (_)? @type) @value) @define.function
((variable_declarator name: (identifier) @name type: (_) @type) @define.variable (#set! hoisted))

[(function_type) (constructor_type) (call_signature) (construct_signature) (index_signature)] @scope.function
(type_parameter name: (_) @name constraint: (_)? @type) @define.type-parameter
(required_parameter pattern: (_) @pattern type: (_)? @type) @define.argument
(optional_parameter pattern: (_) @pattern type: (_)? @type) @define.argument
(index_signature name: (_) @define.argument)
(mapped_type_clause name: (_) @define.type-parameter)
(infer_type . (type_identifier) @define.type-parameter)

(import_require_clause (identifier) @alias source: (_) @path) @import.module
(nested_type_identifier module: (_) @of name: (_) @member)
(nested_identifier object: (_) @of property: (_) @member)
(as_expression (_) . (_) @type .) @typed
(non_null_expression (_) @of) @same
