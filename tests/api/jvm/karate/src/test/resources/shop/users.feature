Feature: Users

  Scenario: Get a user
    Given url karate.properties['server']
    And path 'users', 1
    When method get
    Then status 200
    And match response == { name: 'Ann', email: '#string' }
