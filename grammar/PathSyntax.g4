// A path pattern. Every text but the empty one parses: a set that is not closed,
// say, is still one token, so that ir/PatternParser.cpp can name the fault and
// its cure, and so that the lexer never has to back up.
grammar PathSyntax;

path
  : ( base=(VARIABLE | TILDE)
    | pieces+=(TEXT | ESCAPE | STARS | STOPS | QUESTION | SET | BRACE)
    )
    pieces+=(TEXT | ESCAPE | STARS | STOPS | QUESTION | SET | BRACE | VARIABLE | TILDE)*
    EOF
  ;

// Slashes are part of TEXT, as time goes by the token.
TEXT     : ~[\\*?[{$~]+ ;
VARIABLE : '$' ('{' ~[}/]* '}'? | [A-Za-z0-9_]*) ;
TILDE    : '~' ;
ESCAPE   : '\\' ('x' HEX HEX | .)? ;
STARS    : '*'+ ;
STOPS    : '**{!' ('\\' . | ~[}\\/])* '}'? ;
QUESTION : '?' ;
SET      : '[' [!^]? ']'? ('\\' . | ~[\]\\/])* ']'? ;
BRACE    : '{' ;

fragment HEX : [0-9A-Fa-f] ;
