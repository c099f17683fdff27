"""Lists the packages: pyproject.toml cannot search a tree whose root is itself the package."""

from setuptools import find_packages, setup

SUBPACKAGES = find_packages(include=["addon*", "core*", "operators*", "panels*"])

setup(
    script_name="setup.py",  # or this file is shipped as a module
    package_dir={"deadweight": "."},
    package_data={"": ["*.gd", "library/*.toml"]},
    packages=["deadweight", *(f"deadweight.{name}" for name in SUBPACKAGES)],
)
