# `cpack` writes a .deb and a tarball of the install to packages/. The CUDA module gets one of each
# for itself, so that the main ones need nothing of NVIDIA's.

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_CONTACT "The infer authors")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_COMPONENTS_ALL main)
if(INFER_HAS_CUDA)
  list(APPEND CPACK_COMPONENTS_ALL cuda)
endif()

# Both tarballs unpack into the same folder.
set(platform ${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_FILE_NAME infer-${PROJECT_VERSION})
set(CPACK_ARCHIVE_COMPONENT_INSTALL ON)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/PackageFolder.cmake)
set(CPACK_ARCHIVE_MAIN_FILE_NAME infer-${platform})
set(CPACK_ARCHIVE_CUDA_FILE_NAME infer-cuda-${platform})

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_MAIN_PACKAGE_NAME infer)
set(CPACK_DEBIAN_MAIN_DESCRIPTION "The library with its headers, and the programs infer, classify, detect, segment and transform.")
set(CPACK_DEBIAN_MAIN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_MAIN_PACKAGE_CONFLICTS "libcaffe-dev, libcaffe-cpu-dev, libcaffe-cuda-dev")
set(CPACK_DEBIAN_MAIN_PACKAGE_SUGGESTS
    "infer-cuda, libopencv-dev, libexif-dev, libgoogle-glog-dev, libprotobuf-dev, libfmt-dev, libhwy-dev")

# NVIDIA's libraries are only recommended, since they often come from elsewhere than apt.
set(CPACK_DEBIAN_CUDA_PACKAGE_NAME infer-cuda)
set(CPACK_DEBIAN_CUDA_DESCRIPTION "The module that runs networks on NVIDIA's GPUs.")
set(CPACK_DEBIAN_CUDA_PACKAGE_DEPENDS "infer (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_CUDA_PACKAGE_RECOMMENDS
    "libcublas-${CUDAToolkit_VERSION_MAJOR}-${CUDAToolkit_VERSION_MINOR}, libcudnn9-cuda-${CUDAToolkit_VERSION_MAJOR}")

include(CPack)
