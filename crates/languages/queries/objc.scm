(comment) @comment
[(string_literal) (char_literal) (system_lib_string)] @string
["#import" "#include" "#define" (preproc_directive)] @directive
(identifier) @use
(type_identifier) @use.item
(field_identifier) @use.member
(primitive_type) @keyword
((identifier) @keyword @this (#eq? @this "self"))
((identifier) @keyword @super (#eq? @super "super"))
((identifier) @keyword (#any-of? @keyword "nil" "YES" "NO"))

(class_interface "@interface" . (identifier) @qualifier "(") @scope.class
(class_implementation "@implementation" . (identifier) @qualifier category: (_)) @scope.class
(class_interface "@interface" . (identifier) @name ":") @declare.class
(class_interface "@interface" . (identifier) @name . ["@end" (method_declaration) (property_declaration) (instance_variables) (parameterized_arguments)]) @declare.class
(class_implementation "@implementation" . (identifier) @name !category) @define.class
(class_interface superclass: (_) @base)
(protocol_declaration "@protocol" . (identifier) @name) @define.interface
; A method goes by the first word of its selector.
(method_definition ["-" "+"] . (method_type)? . (identifier) @name) @define.method
(method_declaration ["-" "+"] . (method_type)? . (identifier) @name) @declare.method
(method_definition (identifier) @use.member)
(method_declaration (identifier) @use.member)
(property_declaration (struct_declaration (struct_declarator) @pattern)) @define.property
(instance_variable (struct_declaration (struct_declarator) @pattern)) @define.field

(function_definition declarator: [
  (function_declarator declarator: (identifier) @name)
  (pointer_declarator declarator: (function_declarator declarator: (identifier) @name))
  (pointer_declarator declarator: (pointer_declarator declarator: (function_declarator declarator: (identifier) @name)))]) @define.function
(declaration declarator: [
  (function_declarator declarator: (identifier) @name)
  (pointer_declarator declarator: (function_declarator declarator: (identifier) @name))]) @declare.function
(struct_specifier name: (_) @name body: (_)) @define.struct
(union_specifier name: (_) @name body: (_)) @define.union
(enum_specifier name: (_) @name body: (_)) @define.enum
((enumerator name: (_) @name) @define.enumerator (#set! in-file))
(field_declaration declarator: [(field_identifier) @name (pointer_declarator declarator: (field_identifier) @name)]) @define.field
(type_definition declarator: [(type_identifier) @name (pointer_declarator declarator: (type_identifier) @name)]) @define.typedef
((preproc_def name: (_) @name) @define.macro (#set! in-file))
((preproc_function_def name: (_) @name) @define.macro (#set! in-file))
(declaration type: (_) @type declarator: [(identifier) (pointer_declarator) (array_declarator)] @pattern) @define.variable
(declaration type: (_) @type declarator: (init_declarator declarator: (_) @pattern)) @define.variable
(array_declarator size: (_) @unbound)
(parameter_list) @unbound

[(compound_statement) (for_statement)] @scope
(block_literal) @scope.function
(parameter_declaration type: (_) @type declarator: (_) @pattern) @define.argument
(method_parameter (method_type) . (identifier) @define.argument)
(for_statement type: (_) . [(identifier) (pointer_declarator)] @pattern @define.local)

(preproc_include path: (_) @path) @import.file

(field_expression argument: (_) @of field: (_) @member)
(message_expression method: (_) @use.member)
(message_expression receiver: (_) @of . method: (_) @member)
(message_expression receiver: (_) . method: (_) @of) @call
(call_expression function: (_) @of) @call
(assignment_expression left: (_) @write)
(update_expression argument: (_) @write)
