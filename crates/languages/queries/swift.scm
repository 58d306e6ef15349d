[(comment) (multiline_comment) (shebang_line)] @comment
[(line_string_literal) (multi_line_string_literal) (raw_string_literal) (regex_literal)] @string
(interpolated_expression) @code
(simple_identifier) @use
(type_identifier) @use.item
(self_expression) @this
(super_expression) @super

(class_declaration declaration_kind: "extension" name: (_) @qualifier) @scope.class
(class_declaration declaration_kind: "struct" name: (_) @name) @define.struct
(class_declaration declaration_kind: "enum" name: (_) @name) @define.enum
(class_declaration declaration_kind: ["class" "actor"] name: (_) @name) @define.class
(protocol_declaration name: (_) @name) @define.interface
(inheritance_specifier) @base
(enum_entry name: (_) @define.enumerator)
(typealias_declaration (type_identifier) @name) @define.typedef
(associatedtype_declaration (type_identifier) @name) @declare.typedef
(function_declaration name: (simple_identifier) @name) @define.function
(init_declaration "init" @name @use.member) @define.method
(protocol_function_declaration name: (simple_identifier) @name) @declare.method
(protocol_property_declaration name: (_) @pattern) @declare.property
(property_declaration name: (_) @pattern (type_annotation)? @type value: (_)? @value) @define.variable

[(statements) (for_statement) (if_statement) (while_statement) (switch_entry) (catch_block)] @scope
[(lambda_literal) (function_declaration) (subscript_declaration) (computed_property)] @scope.function
(type_parameter . (type_identifier) @define.type-parameter)
(parameter external_name: (_) @keyword)
(parameter (simple_identifier) @name . ":" (_) @type .) @define.argument
(lambda_parameter name: (simple_identifier) @define.argument)
(for_statement item: (_) @pattern @define.local collection: (_) @each)
(if_statement bound_identifier: (_) @define.local . "=" . (_) @value)
(guard_statement bound_identifier: (_) @define.local . "=" . (_) @value)
(while_statement bound_identifier: (_) @define.local . "=" . (_) @value)
(pattern bound_identifier: (_) @define.local)

(import_declaration (identifier) @path) @import.everything

(navigation_expression target: (_) @of suffix: (navigation_suffix suffix: (simple_identifier) @member))
(value_argument_label (simple_identifier) @keyword)
(prefix_expression "." target: (simple_identifier) @use.member)
(call_expression . (_) @of) @call
(assignment target: (_) @write)
