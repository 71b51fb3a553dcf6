# cpack reads this for each generator. A .deb must not get the tarball's top folder.
string(COMPARE EQUAL ${CPACK_GENERATOR} TGZ CPACK_COMPONENT_INCLUDE_TOPLEVEL_DIRECTORY)
