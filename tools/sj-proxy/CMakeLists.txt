# Not static: getaddrinfo loads the system's name services.
sj_program(sj-proxy SOURCES Main.cpp LINK sjProxy sjSupport)
