(comment) @comment
[(string) (encapsed_string) (heredoc) (nowdoc) (shell_command_expression)] @string
(text) @prose
[(php_tag) (php_end_tag)] @directive
[(primitive_type) (cast_type)] @keyword
; A variable's name is told from others by its sigil, so those others must be marked one by one.
(name) @use
[(named_type (name) @use.item) (qualified_name (name) @use.item) (namespace_name (name) @use.item)]
((variable_name (name) @keyword) @this (#eq? @keyword "this"))
((relative_scope) @super (#eq? @super "parent"))
((relative_scope) @this (#not-eq? @this "parent"))

(namespace_definition name: (_) @qualifier body: (_)) @scope.module
(namespace_definition body: (_) @scope.module)
((namespace_definition name: (_) @qualifier !body) @scope.module (#set! open-ended))
(class_declaration name: (_) @name) @define.class
(trait_declaration name: (_) @name) @define.class
(interface_declaration name: (_) @name) @define.interface
(enum_declaration name: (_) @name) @define.enum
(enum_case name: (_) @name) @define.enumerator
(anonymous_class) @scope.class
(base_clause (_) @base)
(class_interface_clause (_) @base)
(use_declaration [(name) (qualified_name)] @base)
((function_definition name: (_) @name return_type: (_)? @type) @define.function (#set! in-file))
(method_declaration name: (_) @name return_type: (_)? @type body: (_)) @define.method
(method_declaration name: (_) @name return_type: (_)? @type !body) @declare.method
(property_declaration type: (_)? @type (property_element name: (_) @name) @define.field)
((property_promotion_parameter type: (_)? @type name: (_) @name) @define.field (#set! in-class))
(const_element . (name) @name) @define.constant

[(anonymous_function) (arrow_function)] @scope.function
(simple_parameter type: (_)? @type name: (_) @name default_value: (_)? @value) @define.argument
((variadic_parameter name: (_) @name) @define.argument (#set! variadic))
((assignment_expression left: (variable_name) @name right: (_) @value) @define.variable (#set! assigns) (#set! reuses))
((list_literal (variable_name) @define.variable) (#set! assigns) (#set! reuses))
((foreach_statement "as" . [(variable_name) (pair) (by_ref)] @pattern @define.variable) (#set! assigns) (#set! reuses))
((catch_clause name: (_) @define.variable) (#set! assigns))
(static_variable_declaration name: (_) @define.local)
(global_declaration (variable_name (name) @outer))

(namespace_use_clause . [(name) (qualified_name)] @path alias: (_)? @alias) @import.member
[(require_expression (string) @path) (require_once_expression (string) @path)
 (include_expression (string) @path) (include_once_expression (string) @path)] @import.file

(member_access_expression object: (_) @of name: (name) @member)
(nullsafe_member_access_expression object: (_) @of name: (name) @member)
(member_call_expression object: (_) @of name: (name) @member)
(nullsafe_member_call_expression object: (_) @of name: (name) @member)
(scoped_call_expression scope: (_) @of name: (name) @member)
(scoped_property_access_expression scope: (_) @of name: (variable_name (name) @member))
(class_constant_access_expression . (_) @of (name) @member .)
(argument name: (_) @use.member)
[(member_call_expression name: (name) @of) (nullsafe_member_call_expression name: (name) @of)
 (scoped_call_expression name: (name) @of)] @call
(function_call_expression function: (name) @use.item)
(function_call_expression function: (_) @of) @call
(object_creation_expression [(name) (qualified_name)] @type @of) @typed @call
(assignment_expression left: (_) @write)
(augmented_assignment_expression left: (_) @write)
(update_expression argument: (_) @write)
