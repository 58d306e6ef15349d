[(line_comment) (block_comment) (shebang)] @comment
[(string_literal) (multiline_string_literal) (character_literal)] @string
(interpolation) @code
(string_content) @template
(identifier) @use
(user_type (identifier) @use.item)
((identifier) @keyword (#any-of? @keyword "true" "false" "null" "break" "continue"))
(this_expression) @this
(super_expression) @super

((package_header (qualified_identifier) @qualifier) @scope.module (#set! open-ended))
(class_declaration "interface" name: (_) @name) @define.interface
(class_declaration name: (_) @name (enum_class_body)) @define.enum
(class_declaration name: (_) @name) @define.class
(object_declaration name: (_) @name) @define.class
(companion_object name: (_) @name) @define.class
(object_literal) @scope.class
(delegation_specifier [(user_type) @base (constructor_invocation (user_type) @base)])
(enum_entry (identifier) @name) @define.enumerator
(type_alias type: (_) @name) @define.typedef
(function_declaration name: (_) @name (function_body)) @define.function
(function_declaration name: (_) @name) @declare.function
(function_declaration name: (_) @name (function_value_parameters) . [(user_type) (nullable_type)] @type) @declare.function
(class_parameter ["val" "var"] (identifier) @name . (_) @type) @define.field
(property_declaration (variable_declaration (identifier) @name (_)? @type) "=" . (_) @value) @define.variable
(property_declaration (variable_declaration (identifier) @name (_)? @type)) @define.variable

[(block) (for_statement) (catch_block) (when_expression)] @scope
[(lambda_literal) (anonymous_function) (secondary_constructor) (getter) (setter) (function_type)] @scope.function
(type_parameter (identifier) @define.type-parameter)
(class_parameter (identifier) @define.argument . [(user_type) (nullable_type) (function_type)] @type)
(parameter (identifier) @name (_) @type) @define.argument
(setter (identifier) @define.argument)
(lambda_parameters (variable_declaration (identifier) @define.argument))
(catch_block (identifier) @define.local . (_) @type)
(variable_declaration (identifier) @define.local)

(import (qualified_identifier) @path "*") @import.everything
(import (qualified_identifier) @path (identifier)? @alias) @import.member

(navigation_expression . (_) @of (identifier) @member .)
(value_argument (identifier) @use.member "=")
(call_expression . (_) @of) @call
(parenthesized_expression (_) @of) @same
(assignment left: (_) @write)
